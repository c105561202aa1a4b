# Terraform's query for estate.py: every type of the estate that the provider can list.

list "aws_cloudwatch_event_rule" "all" {
  provider = aws
}

list "aws_cloudwatch_event_target" "all" {
  provider = aws
  for_each = toset([for parent in list.aws_cloudwatch_event_rule.all.data : parent.identity.name])
  config {
    event_bus_name = "default"
    rule           = each.key
  }
}

list "aws_cloudwatch_log_group" "all" {
  provider = aws
}

list "aws_cloudwatch_log_metric_filter" "all" {
  provider = aws
  for_each = toset([for parent in list.aws_cloudwatch_log_group.all.data : parent.identity.name])
  config {
    log_group_name = each.key
  }
}

list "aws_dynamodb_table" "all" {
  provider = aws
}

list "aws_ebs_volume" "all" {
  provider = aws
}

list "aws_ecr_repository" "all" {
  provider = aws
}

list "aws_ecr_repository_policy" "all" {
  provider = aws
}

list "aws_iam_policy" "all" {
  provider = aws
}

list "aws_iam_role" "all" {
  provider = aws
}

list "aws_iam_role_policy" "all" {
  provider = aws
  for_each = toset([for parent in list.aws_iam_role.all.data : parent.identity.name])
  config {
    role_name = each.key
  }
}

list "aws_iam_role_policy_attachment" "all" {
  provider = aws
}

list "aws_iam_user" "all" {
  provider = aws
}

list "aws_iam_user_policy_attachment" "all" {
  provider = aws
}

list "aws_instance" "all" {
  provider = aws
}

list "aws_internet_gateway" "all" {
  provider = aws
}

list "aws_kms_alias" "all" {
  provider = aws
}

list "aws_kms_key" "all" {
  provider = aws
}

list "aws_route" "all" {
  provider = aws
  for_each = toset([for parent in list.aws_route_table.all.data : parent.identity.id])
  config {
    route_table_id = each.key
  }
}

list "aws_route53_record" "all" {
  provider = aws
  for_each = toset([for parent in list.aws_route53_zone.all.data : parent.identity.zone_id])
  config {
    zone_id = each.key
  }
}

list "aws_route53_zone" "all" {
  provider = aws
}

list "aws_route_table" "all" {
  provider = aws
}

list "aws_route_table_association" "all" {
  provider = aws
  for_each = toset([for parent in list.aws_route_table.all.data : parent.identity.id])
  config {
    route_table_id = each.key
  }
}

list "aws_s3_bucket" "all" {
  provider = aws
}

list "aws_s3_bucket_lifecycle_configuration" "all" {
  provider = aws
}

list "aws_s3_bucket_ownership_controls" "all" {
  provider = aws
}

list "aws_s3_bucket_policy" "all" {
  provider = aws
}

list "aws_s3_bucket_public_access_block" "all" {
  provider = aws
}

list "aws_s3_bucket_server_side_encryption_configuration" "all" {
  provider = aws
}

list "aws_s3_bucket_versioning" "all" {
  provider = aws
}

list "aws_security_group" "all" {
  provider = aws
}

list "aws_sns_topic" "all" {
  provider = aws
}

list "aws_sns_topic_policy" "all" {
  provider = aws
}

list "aws_sns_topic_subscription" "all" {
  provider = aws
  for_each = toset([for parent in list.aws_sns_topic.all.data : parent.identity.arn])
  config {
    topic_arn = each.key
  }
}

list "aws_sqs_queue" "all" {
  provider = aws
}

list "aws_sqs_queue_policy" "all" {
  provider = aws
}

list "aws_ssm_parameter" "all" {
  provider = aws
}

list "aws_subnet" "all" {
  provider = aws
}

list "aws_volume_attachment" "all" {
  provider = aws
  for_each = toset([for parent in list.aws_instance.all.data : parent.identity.id])
  config {
    instance_id = each.key
  }
}

list "aws_vpc" "all" {
  provider = aws
}

list "aws_vpc_security_group_egress_rule" "all" {
  provider = aws
}

list "aws_vpc_security_group_ingress_rule" "all" {
  provider = aws
}
