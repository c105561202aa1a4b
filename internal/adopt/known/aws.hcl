# What is known of hashicorp/aws, checked against the schemas of version 6.46.
# known.go and rules.go say what each block and argument means.

# Objects that a controller made. The provider hides every tag that starts with "aws:".

apart "managed by a Kubernetes controller" {
  when = length([for key in keys(tags_all) : key if contains([
    "ebs.csi.aws.com/cluster", "elbv2.k8s.aws/cluster", "karpenter.sh/nodeclaim", "karpenter.k8s.aws/cluster",
    "kubernetes.io/created-for/pv/name", "kubernetes.io/service-name",
  ], key)]) > 0
}

apart "managed by an EKS node group" {
  when = can(tags_all["eks:nodegroup-name"])
}

apart "managed by Elastic Beanstalk" {
  when = can(tags_all["elasticbeanstalk:environment-id"])
}

# A filter does see the hidden tags, but only EC2's listings have one.

search "managed by CloudFormation" {
  types = [
    "aws_ebs_volume", "aws_instance", "aws_internet_gateway", "aws_launch_template", "aws_nat_gateway",
    "aws_route_table", "aws_security_group", "aws_subnet", "aws_vpc", "aws_vpc_endpoint",
  ]
  arguments = { filter = [{ name = "tag-key", values = ["aws:cloudformation:stack-id"] }] }
}

search "managed by an Auto Scaling group or a fleet" {
  types = ["aws_instance"]
  arguments = {
    include_auto_scaled = true
    filter              = [{ name = "tag-key", values = ["aws:autoscaling:groupName", "aws:ec2spot:fleet-request-id"] }]
  }
}

search "made by EKS with its cluster" {
  types     = ["aws_security_group"]
  arguments = { filter = [{ name = "tag-key", values = ["aws:eks:cluster-name"] }] }
}

search "made by AWS with its VPC" {
  types     = ["aws_route_table"]
  arguments = { filter = [{ name = "association.main", values = ["true"] }] }
}

# Networks. The listings of VPCs and subnets leave out the default ones.

type "aws_vpc" {
  arn "ec2:[^:]+:\\d+:vpc/(.+)" {}
  blind "the provider lists only its own account's VPCs, and skip_credentials_validation with skip_requesting_account_id hides which account that is" {
    when = skip_credentials_validation && skip_requesting_account_id
  }
}

type "aws_subnet" {
  arn "ec2:[^:]+:\\d+:subnet/(.+)" {}
}

type "aws_internet_gateway" {
  arn "ec2:[^:]+:\\d+:internet-gateway/(.+)" {}
  owner "aws_vpc" {
    reason   = "made by AWS with the default VPC"
    key      = vpc_id
    unlisted = true
  }
}

type "aws_nat_gateway" {
  arn "ec2:[^:]+:\\d+:natgateway/(.+)" {}
}

type "aws_eip" {
  arn "ec2:[^:]+:\\d+:elastic-ip/(.+)" {}
}

type "aws_network_acl" {
  arn "ec2:[^:]+:\\d+:network-acl/(.+)" {}
}

type "aws_route_table" {
  arn "ec2:[^:]+:\\d+:route-table/(.+)" {}
}

type "aws_route" {
  parent "aws_route_table" {
    arguments = { route_table_id = id }
  }
  part_of "aws_route_table" {
    whole_id   = route_table_id
    duplicates = ["route"]
  }
  default_when = gateway_id == "local" || origin == "CreateRouteTable"
  apart "propagated by a virtual private gateway" {
    when = origin == "EnableVgwRoutePropagation"
  }
  apart "managed by a VPC endpoint or VPC Lattice" {
    when = gateway_id == "VpcLattice" || can(regex("^pl-.* vpce-", "${destination_prefix_list_id} ${vpc_endpoint_id}"))
  }
}

type "aws_route_table_association" {
  parent "aws_route_table" {
    arguments = { route_table_id = id }
  }
  # The association that makes a table the main one names no subnet and no gateway.
  default_when = !contains([for target in [subnet_id, gateway_id] : target != null && target != ""], true)
}

type "aws_security_group" {
  arn "ec2:[^:]+:\\d+:security-group/(.+)" {}
  apart "made by AWS with its VPC" {
    when = name == "default"
  }
  apart "managed by GuardDuty" {
    when = can(regex("^GuardDutyManagedSecurityGroup-", name))
  }
}

# Rules are adopted apart, because two groups whose inline rules name each other make a cycle.

type "aws_vpc_security_group_ingress_rule" {
  arn "ec2:[^:]+:\\d+:security-group-rule/(.+)" {}
  label = join(" ", [
    ip_protocol == "-1" ? "all" : try(from_port == to_port ? "${ip_protocol} ${from_port}" : "${ip_protocol} ${from_port}-${to_port}", ip_protocol), "from",
    referenced_security_group_id == security_group_id ? "self" : coalesce(cidr_ipv4, cidr_ipv6, prefix_list_id, referenced_security_group_id),
    "(${security_group_id})",
  ])
  part_of "aws_security_group" {
    whole_id   = security_group_id
    duplicates = ["ingress"]
  }
  effects = [
    for peer in [cidr_ipv4, cidr_ipv6, prefix_list_id, referenced_security_group_id] : join(" ", [
      "ingress", security_group_id, replace(ip_protocol, "^58$", "icmpv6"),
      contains(["tcp", "udp", "icmp"], ip_protocol) ? "${from_port} ${to_port}" : "", replace(peer, "^\\d+/", ""),
    ]) if peer != null && peer != ""
  ]
}

type "aws_vpc_security_group_egress_rule" {
  arn "ec2:[^:]+:\\d+:security-group-rule/(.+)" {}
  label = join(" ", [
    ip_protocol == "-1" ? "all" : try(from_port == to_port ? "${ip_protocol} ${from_port}" : "${ip_protocol} ${from_port}-${to_port}", ip_protocol), "to",
    referenced_security_group_id == security_group_id ? "self" : coalesce(cidr_ipv4, cidr_ipv6, prefix_list_id, referenced_security_group_id),
    "(${security_group_id})",
  ])
  part_of "aws_security_group" {
    whole_id   = security_group_id
    duplicates = ["egress"]
  }
  effects = [
    for peer in [cidr_ipv4, cidr_ipv6, prefix_list_id, referenced_security_group_id] : join(" ", [
      "egress", security_group_id, replace(ip_protocol, "^58$", "icmpv6"),
      contains(["tcp", "udp", "icmp"], ip_protocol) ? "${from_port} ${to_port}" : "", replace(peer, "^\\d+/", ""),
    ]) if peer != null && peer != ""
  ]
}

# One object of this older type is a rule for each of its peers. State has a rule's id only if there is just one.

type "aws_security_group_rule" {
  part_of "aws_security_group" {
    whole_id   = security_group_id
    duplicates = ["egress", "ingress"]
  }
  effects = [
    for peer in concat(
      try([for cidr in cidr_blocks : cidr], []), try([for cidr in ipv6_cidr_blocks : cidr], []), try([for list in prefix_list_ids : list], []),
      [source_security_group_id, self == true ? security_group_id : ""],
      ) : join(" ", [
        type, security_group_id, replace(protocol, "^58$", "icmpv6"),
        contains(["tcp", "udp", "icmp"], protocol) ? "${from_port} ${to_port}" : "", replace(peer, "^\\d+/", ""),
    ]) if peer != null && peer != ""
  ]
}

type "aws_vpc_endpoint" {
  arn "ec2:[^:]+:\\d+:vpc-endpoint/(.+)" {}
  apart "managed by an AWS service" {
    when = requester_managed
  }
}

type "aws_vpc_endpoint_route_table_association" {
  part_of "aws_vpc_endpoint" {
    whole_id   = vpc_endpoint_id
    duplicates = ["route_table_ids"]
    inline     = true
  }
}

# Compute

type "aws_instance" {
  arn "ec2:[^:]+:\\d+:instance/(.+)" {}
  listings = [{ include_auto_scaled = true }]
}

type "aws_ebs_volume" {
  arn "ec2:[^:]+:\\d+:volume/(.+)" {}
  owner "aws_instance" {
    reason = "made with its instance"
    claims = concat(
      [for disk in root_block_device : disk.volume_id],
      [for disk in ebs_block_device : disk.volume_id if disk.delete_on_termination],
    )
  }
}

type "aws_volume_attachment" {
  parent "aws_instance" {
    arguments = { instance_id = id }
  }
  part_of "aws_instance" {
    whole_id   = instance_id
    duplicates = ["ebs_block_device"]
  }
  owner "aws_instance" {
    reason = "made with its instance"
    key    = volume_id
    claims = concat(
      [for disk in root_block_device : disk.volume_id],
      [for disk in ebs_block_device : disk.volume_id if disk.delete_on_termination],
    )
  }
}

type "aws_launch_template" {
  arn "ec2:[^:]+:\\d+:launch-template/(.+)" {}
}

type "aws_autoscaling_group" {
  derived = length(vpc_zone_identifier) > 0 ? ["availability_zones"] : []
  risk "desired_capacity" {
    when   = min_size != max_size
    reason = "Each apply would undo the group's scaling, and may end instances."
  }
  arn "autoscaling:[^:]+:\\d+:autoScalingGroup:[^:]+:autoScalingGroupName/(.+)" {}
}

type "aws_appautoscaling_policy" {
  listings = [for namespace in [
    "appstream", "cassandra", "comprehend", "custom-resource", "dynamodb", "ec2", "ecs", "elasticache",
    "elasticmapreduce", "kafka", "lambda", "neptune", "rds", "sagemaker", "workspaces",
  ] : { service_namespace = namespace }]
}

type "aws_lambda_function" {
  # After the next deployment, a plan would try to bring back code that it does not have.
  derived = ["code_sha256"]
  unseen  = ["aws_lambda_alias", "aws_lambda_function_event_invoke_config", "aws_lambda_function_url"]
  arn "lambda:[^:]+:\\d+:function:([^:]+)" {}
}

type "aws_lambda_permission" {
  parent "aws_lambda_function" {
    arguments = { function_name = function_name }
  }
}

type "aws_lambda_layer_version" {
  arn "lambda:[^:]+:\\d+:layer:[^:]+:\\d+" { id = "$0" }
}

type "aws_lambda_event_source_mapping" {
  label = "${regex(":function:([^:]+)", function_arn)[0]} from ${regex("^(?:[^:]*:){5}(?:[a-z]+/)?([^/]+)", event_source_arn)[0]}"
  arn "lambda:[^:]+:\\d+:event-source-mapping:(.+)" {}
}

# Containers

type "aws_ecr_repository" {
  arn "ecr:[^:]+:\\d+:repository/(.+)" {}
}

type "aws_ecr_repository_policy" {
  part_of "aws_ecr_repository" {
    whole_id  = repository
    shares_id = true
  }
}

type "aws_ecr_lifecycle_policy" {
  part_of "aws_ecr_repository" {
    whole_id  = repository
    shares_id = true
  }
}

type "aws_ecs_cluster" {
  arn "ecs:[^:]+:\\d+:cluster/(.+)" {}
}

type "aws_ecs_service" {
  arn "ecs:[^:]+:\\d+:service/([^/]+/[^/]+)" {}
  unlistable = "it needs a cluster, and the provider cannot list clusters"
}

type "aws_ecs_task_definition" {
  arn "ecs:[^:]+:\\d+:task-definition/.+:\\d+" { id = "$0" }
}

type "aws_eks_cluster" {
  arn "eks:[^:]+:\\d+:cluster/(.+)" {}
}

type "aws_eks_node_group" {
  arn "eks:[^:]+:\\d+:nodegroup/([^/]+)/([^/]+)/.+" { id = "$1:$2" }
}

# Load balancers

type "aws_elb" {
  arn "elasticloadbalancing:[^:]+:\\d+:loadbalancer/([^/]+)" {}
}

type "aws_lb" {
  arn "elasticloadbalancing:[^:]+:\\d+:loadbalancer/(?:app|net|gwy)/.+" { id = "$0" }
}

type "aws_lb_listener" {
  label = "${protocol} ${port}"
  arn "elasticloadbalancing:[^:]+:\\d+:listener/.+" { id = "$0" }
  parent "aws_lb" {
    arguments = { load_balancer_arn = arn }
  }
}

type "aws_lb_listener_rule" {
  label = "rule ${priority}"
  arn "elasticloadbalancing:[^:]+:\\d+:listener-rule/.+" { id = "$0" }
  parent "aws_lb_listener" {
    arguments = { listener_arn = arn }
  }
  # The provider gives this priority to the rule that is the listener's default_action.
  default_when = priority == 99999
}

type "aws_lb_target_group" {
  arn "elasticloadbalancing:[^:]+:\\d+:targetgroup/.+" { id = "$0" }
}

type "aws_alb_target_group_attachment" {
  effects = ["target ${target_group_arn} ${target_id}"]
}

type "aws_lb_target_group_attachment" {
  effects = ["target ${target_group_arn} ${target_id}"]
  parent "aws_lb_target_group" {
    arguments = { target_group_arn = arn }
  }
  owner "aws_instance" {
    reason = "registered by an Auto Scaling group"
    key    = target_id
    arguments = {
      include_auto_scaled = true
      filter              = [{ name = "tag-key", values = ["aws:autoscaling:groupName", "aws:ec2spot:fleet-request-id"] }]
    }
  }
  owner "aws_lb_target_group" {
    reason = "an IP target, which ECS or Kubernetes usually registers"
    key    = target_group_arn
    claims = target_type == "ip" ? [arn] : []
  }
}

# S3

type "aws_s3_bucket" {
  arn "s3:::([^/]+)" {}
}

type "aws_s3_directory_bucket" {
  # Some endpoints answer this listing with ordinary buckets.
  default_when = !can(regex("--xa?-s3$", bucket))
}

type "aws_s3_object" {
  effects = ["object ${bucket}/${key}"]
  parent "aws_s3_bucket" {
    arguments = { bucket = bucket }
  }
  on_request = "these are the data in buckets"
}

type "aws_s3_bucket_object" {
  effects = ["object ${bucket}/${key}"]
}

type "aws_s3_bucket_accelerate_configuration" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    ids        = acceleration_status == "Enabled" ? [bucket] : []
    duplicates = ["acceleration_status"]
  }
}

type "aws_s3_bucket_acl" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    shares_id  = true
    duplicates = ["acl", "grant"]
  }
  # Every bucket gives its owner full control.
  default_when = length([for grant in access_control_policy[0].grant : grant
    if grant.permission != "FULL_CONTROL" || grant.grantee[0].id != access_control_policy[0].owner[0].id
  ]) == 0
}

type "aws_s3_bucket_cors_configuration" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    ids        = length(cors_rule) > 0 ? [bucket] : []
    duplicates = ["cors_rule"]
  }
}

type "aws_s3_bucket_lifecycle_configuration" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    shares_id  = true
    ids        = length(lifecycle_rule) > 0 ? [bucket] : []
    duplicates = ["lifecycle_rule"]
  }
  default_when = length(rule) == 0
}

type "aws_s3_bucket_logging" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    shares_id  = true
    ids        = length(logging) > 0 ? [bucket] : []
    duplicates = ["logging"]
  }
  default_when = target_bucket == null || target_bucket == ""
}

type "aws_s3_bucket_notification" {
  part_of "aws_s3_bucket" {
    whole_id  = bucket
    shares_id = true
  }
  default_when = eventbridge != true && length(lambda_function) + length(queue) + length(topic) == 0
}

type "aws_s3_bucket_object_lock_configuration" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    ids        = length(object_lock_configuration) > 0 ? [bucket] : []
    duplicates = ["object_lock_configuration"]
  }
  default_when = length(rule) == 0
}

type "aws_s3_bucket_ownership_controls" {
  part_of "aws_s3_bucket" {
    whole_id  = bucket
    shares_id = true
  }
  default_when = try(rule[0].object_ownership, "BucketOwnerEnforced") == "BucketOwnerEnforced"
}

type "aws_s3_bucket_policy" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    shares_id  = true
    ids        = policy != "" ? [bucket] : []
    duplicates = ["policy"]
  }
  default_when = policy == null || policy == ""
}

# A new bucket has all four settings on. They are adopted even so: the object
# does not say whether someone chose them, and a plan should show their loss.
type "aws_s3_bucket_public_access_block" {
  part_of "aws_s3_bucket" {
    whole_id  = bucket
    shares_id = true
  }
}

type "aws_s3_bucket_replication_configuration" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    ids        = length(replication_configuration) > 0 ? [bucket] : []
    duplicates = ["replication_configuration"]
  }
}

type "aws_s3_bucket_request_payment_configuration" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    ids        = request_payer == "Requester" ? [bucket] : []
    duplicates = ["request_payer"]
  }
}

type "aws_s3_bucket_server_side_encryption_configuration" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    shares_id  = true
    ids        = length(server_side_encryption_configuration) > 0 ? [bucket] : []
    duplicates = ["server_side_encryption_configuration"]
  }
  # Every bucket is encrypted with S3's own keys.
  default_when = length([for r in rule : r
    if r.bucket_key_enabled == true || r.apply_server_side_encryption_by_default[0].sse_algorithm != "AES256"
  ]) == 0
}

type "aws_s3_bucket_versioning" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    shares_id  = true
    duplicates = ["versioning"]
  }
  default_when = !contains(["Enabled", "Suspended"], try(versioning_configuration[0].status, ""))
}

type "aws_s3_bucket_website_configuration" {
  part_of "aws_s3_bucket" {
    whole_id   = bucket
    ids        = length(website) > 0 ? [bucket] : []
    duplicates = ["website"]
  }
}

type "aws_s3files_access_point" {
  parent "aws_s3files_file_system" {
    arguments = { file_system_id = id }
  }
}

type "aws_s3files_file_system_policy" {
  parent "aws_s3files_file_system" {
    arguments = { file_system_id = id }
  }
}

type "aws_s3files_mount_target" {
  parent "aws_s3files_file_system" {
    arguments = { file_system_id = id }
  }
}

type "aws_s3files_synchronization_configuration" {
  parent "aws_s3files_file_system" {
    arguments = { file_system_id = id }
  }
}

type "aws_efs_file_system" {
  arn "elasticfilesystem:[^:]+:\\d+:file-system/(.+)" {}
}

# IAM. A name is the last part of an ARN's path.

type "aws_iam_role" {
  arn "iam::\\d+:role/(?:.*/)?([^/]+)" {}
  apart "a role that an AWS service owns" {
    when = can(regex("^/aws-(service-role|reserved)/", path))
  }
  apart "made by AWS Organizations or Control Tower" {
    when = can(regex("^(OrganizationAccountAccessRole$|AWSControlTower|aws-controltower-|stacksets-exec-)", name))
  }
}

type "aws_iam_role_policy" {
  parent "aws_iam_role" {
    arguments = { role_name = name }
  }
  part_of "aws_iam_role" {
    whole_id   = role
    ids        = [for p in inline_policy : "${name}:${p.name}" if p.name != ""]
    duplicates = ["inline_policy"]
  }
}

type "aws_iam_role_policy_attachment" {
  label = "${regex(":policy/(?:.*/)?([^/]+)$", policy_arn)[0]} (role ${role})"
  part_of "aws_iam_role" {
    whole_id   = role
    ids        = [for policy in managed_policy_arns : "${name}/${policy}"]
    duplicates = ["managed_policy_arns"]
  }
  effects = ["role ${role} ${policy_arn}"]
}

type "aws_iam_policy_attachment" {
  effects = concat(
    try([for role in roles : "role ${role} ${policy_arn}"], []),
    try([for user in users : "user ${user} ${policy_arn}"], []),
    try([for group in groups : "group ${group} ${policy_arn}"], []),
  )
}

type "aws_iam_user" {
  arn "iam::\\d+:user/(?:.*/)?([^/]+)" {}
  unseen = ["aws_iam_user_group_membership", "aws_iam_user_policy", "aws_iam_user_policy_attachment"]
}

type "aws_iam_user_policy_attachment" {
  label = "${regex(":policy/(?:.*/)?([^/]+)$", policy_arn)[0]} (user ${user})"
  part_of "aws_iam_user" {
    whole_id = user
  }
  effects = ["user ${user} ${policy_arn}"]
}

type "aws_iam_group" {
  arn "iam::\\d+:group/(?:.*/)?([^/]+)" {}
  unseen = ["aws_iam_group_policy", "aws_iam_group_policy_attachment"]
}

type "aws_iam_group_policy_attachment" {
  effects = ["group ${group} ${policy_arn}"]
}

type "aws_iam_instance_profile" {
  arn "iam::\\d+:instance-profile/(?:.*/)?([^/]+)" {}
}

type "aws_iam_openid_connect_provider" {
  arn "iam::\\d+:oidc-provider/.+" { id = "$0" }
}

type "aws_iam_policy" {
  arn "iam::(?:\\d+|aws):policy/.+" { id = "$0" }
  apart "managed by AWS" {
    when = can(regex(":iam::aws:policy/", arn))
  }
}

type "aws_ssoadmin_account_assignment" {
  unlistable = "it needs a permission set, and the provider cannot list permission sets"
}

# Keys, secrets and parameters

type "aws_kms_key" {
  arn "kms:[^:]+:\\d+:key/(.+)" {}
  apart "managed by AWS" {
    when = can(regex("^Default (master )?key that protects my .* when no other key is defined", description))
  }
  owner "aws_kms_alias" {
    reason = "managed by AWS"
    claims = can(regex("^alias/aws/", name)) ? [target_key_id] : []
  }
}

type "aws_kms_alias" {
  arn "kms:[^:]+:\\d+:(alias/.+)" {}
  apart "managed by AWS" {
    when = can(regex("^alias/aws/", name))
  }
}

type "aws_secretsmanager_secret" {
  arn "secretsmanager:[^:]+:\\d+:secret:.+" { id = "$0" }
  # Only a service can put "!" in a name, as in "rds!db-1".
  apart "managed by an AWS service" {
    when = can(regex("!", name))
  }
}

type "aws_secretsmanager_secret_version" {
  parent "aws_secretsmanager_secret" {
    arguments = { secret_id = arn }
  }
  on_request = "these hold the secrets' values"
}

type "aws_ssm_parameter" {
  arn "ssm:[^:]+:\\d+:parameter(/.+/.+)" {}
  apart "managed by the CDK" {
    when = can(regex("^/cdk-bootstrap/", name))
  }
}

type "aws_ssm_document" {
  arn "ssm:[^:]+:\\d+:document/(.+)" {}
  apart "managed by AWS" {
    when = owner == "Amazon"
  }
}

type "aws_acm_certificate" {
  arn "acm:[^:]+:\\d+:certificate/.+" { id = "$0" }
}

# Queues, topics and events

type "aws_sqs_queue" {
  arn "sqs:([^:]+):(\\d+):(.+)" { id = "https://sqs.$1.amazonaws.com/$2/$3" }
  # The provider imports only a URL of AWS's own form, which other endpoints do not give.
  import_id = can(regex("^https://sqs\\.", id)) ? null : replace(id, "^https?://[^/]+", "https://sqs.${region}.amazonaws.com")
}

type "aws_sqs_queue_policy" {
  part_of "aws_sqs_queue" {
    whole_id  = queue_url
    shares_id = true
    # The provider would wait for a policy that is absent.
    ids        = policy == null || policy == "" ? [] : [can(regex("^https://sqs\\.", id)) ? id : replace(id, "^https?://[^/]+", "https://sqs.${region}.amazonaws.com")]
    duplicates = ["policy"]
  }
  default_when = policy == null || policy == ""
  import_id    = can(regex("^https://sqs\\.", id)) ? null : replace(id, "^https?://[^/]+", "https://sqs.${region}.amazonaws.com")
}

type "aws_sns_topic" {
  arn "sns:[^:]+:\\d+:[^:]+" { id = "$0" }
}

type "aws_sns_topic_policy" {
  part_of "aws_sns_topic" {
    whole_id   = arn
    shares_id  = true
    duplicates = ["policy"]
  }
  # Every topic has one statement, which lets its own account use it.
  default_when = try([for s in jsondecode(policy).Statement : [s.Sid, s.Effect, s.Principal, keys(s.Condition), keys(s.Condition.StringEquals)]], []) == [
    ["__default_statement_ID", "Allow", { AWS = "*" }, ["StringEquals"], ["AWS:SourceOwner"]],
  ] && jsondecode(policy).Statement[0].Condition.StringEquals["AWS:SourceOwner"] == owner
}

type "aws_sns_topic_subscription" {
  # Any other endpoint than an ARN may hold a token.
  label = "${protocol}${try(" ${regex("^arn:.*[:/]([^:/]+)$", endpoint)[0]}", "")}"
  arn "sns:[^:]+:\\d+:[^:]+:[^:]+" { id = "$0" }
  parent "aws_sns_topic" {
    arguments = { topic_arn = arn }
  }
}

type "aws_cloudwatch_event_rule" {
  arn "events:[^:]+:\\d+:rule/(.+)" {}
  apart "managed by an AWS service" {
    when = can(regex("^(AutoScalingManagedRule$|DO-NOT-DELETE-|StepFunctionsGetEventsFor)", name))
  }
}

type "aws_cloudwatch_event_target" {
  parent "aws_cloudwatch_event_rule" {
    arguments = { event_bus_name = event_bus_name, rule = name }
  }
}

type "aws_kinesis_stream" {
  arn "kinesis:[^:]+:\\d+:stream/([^/]+)" {}
}

type "aws_sfn_state_machine" {
  arn "states:[^:]+:\\d+:stateMachine:[^:]+" { id = "$0" }
}

type "aws_msk_topic" {
  parent "aws_msk_cluster" {
    arguments = { cluster_arn = arn }
  }
  apart "made by Kafka or MSK" {
    when = can(regex("^__", name))
  }
}

# Logs, alarms and audits

type "aws_cloudwatch_log_group" {
  arn "logs:[^:]+:\\d+:log-group:([^:]+)(?::\\*)?" {}
}

type "aws_cloudwatch_log_metric_filter" {
  parent "aws_cloudwatch_log_group" {
    arguments = { log_group_name = name }
  }
}

type "aws_cloudwatch_log_subscription_filter" {
  parent "aws_cloudwatch_log_group" {
    arguments = { log_group_name = name }
  }
}

type "aws_cloudwatch_metric_alarm" {
  arn "cloudwatch:[^:]+:\\d+:alarm:(.+)" {}
  apart "managed by a scaling policy" {
    when = can(regex("^TargetTracking-", alarm_name))
  }
}

type "aws_config_config_rule" {
  apart "managed by Security Hub, Control Tower or a conformance pack" {
    when = can(regex("^(securityhub-|AWSControlTower_|OrgConfigRule-)|-conformance-pack-", name))
  }
}

type "aws_config_remediation_configuration" {
  parent "aws_config_config_rule" {
    arguments = { config_rule_names = [name] }
  }
}

type "aws_securityhub_standards_control" {
  unlistable = "it needs a subscription to a standard, and the provider cannot list those"
}

# Databases. An import sets skip_final_snapshot, whatever the object was made with.

type "aws_dynamodb_table" {
  arn "dynamodb:[^:]+:\\d+:table/([^/]+)" {}
}

type "aws_dynamodb_global_secondary_index" {
  part_of "aws_dynamodb_table" {
    whole_id   = table_name
    duplicates = ["global_secondary_index"]
    inline     = true
  }
}

type "aws_db_subnet_group" {
  arn "rds:[^:]+:\\d+:subgrp:(.+)" {}
  apart "made by RDS" {
    when = can(regex("^default(-vpc-[0-9a-f]+)?$", name))
  }
}

type "aws_db_parameter_group" {
  arn "rds:[^:]+:\\d+:pg:(.+)" {}
}

type "aws_db_instance" {
  arn "rds:[^:]+:\\d+:db:(.+)" {}
  risk "skip_final_snapshot" {
    when   = skip_final_snapshot
    reason = "Deleting this database would keep no snapshot of it."
  }
}

type "aws_rds_cluster" {
  arn "rds:[^:]+:\\d+:cluster:(.+)" {}
  risk "skip_final_snapshot" {
    when   = skip_final_snapshot
    reason = "Deleting this cluster would keep no snapshot of it."
  }
}

type "aws_docdb_cluster" {
  risk "skip_final_snapshot" {
    when   = skip_final_snapshot
    reason = "Deleting this cluster would keep no snapshot of it."
  }
}

type "aws_neptune_cluster" {
  risk "skip_final_snapshot" {
    when   = skip_final_snapshot
    reason = "Deleting this cluster would keep no snapshot of it."
  }
}

type "aws_redshift_cluster" {
  arn "redshift:[^:]+:\\d+:cluster:(.+)" {}
  risk "skip_final_snapshot" {
    when   = skip_final_snapshot
    reason = "Deleting this cluster would keep no snapshot of it."
  }
}

type "aws_elasticache_cluster" {
  arn "elasticache:[^:]+:\\d+:cluster:(.+)" {}
}

type "aws_elasticache_replication_group" {
  arn "elasticache:[^:]+:\\d+:replicationgroup:(.+)" {}
}

# DNS and the edge

type "aws_route53_zone" {
  arn "route53:::hostedzone/(.+)" {}
  apart "managed by Cloud Map" {
    when = can(regex("^Created by (AWS Cloud Map|Route 53 Auto Naming)", comment))
  }
}

type "aws_route53_record" {
  parent "aws_route53_zone" {
    arguments = { zone_id = zone_id }
  }
  # A listing spells the name with a final dot, and an import of that would replace the record.
  import_id = join("_", [for part in [
    zone_id, lower(replace(trimsuffix(try(regex(".+", fqdn), name), "."), "^\\\\052", "*")), type, try(set_identifier, ""),
  ] : part if part != null && part != ""])
  apart "made by AWS with its zone" {
    when = type == "SOA"
  }
  # Other NS records delegate a subdomain.
  owner "aws_route53_zone" {
    reason = "made by AWS with its zone"
    key    = "${zone_id} ${type} ${trimsuffix(name, ".")}"
    claims = ["${zone_id} NS ${trimsuffix(name, ".")}"]
  }
}

type "aws_route53_zone_association" {
  part_of "aws_route53_zone" {
    whole_id   = zone_id
    duplicates = ["vpc"]
    inline     = true
  }
}

type "aws_route53_vpc_association_authorization" {
  parent "aws_route53_zone" {
    arguments = length(vpc) > 0 ? { zone_id = zone_id } : null
  }
}

type "aws_route53_resolver_rule" {
  arn "route53resolver:[^:]+:\\d+:resolver-rule/(.+)" {}
  apart "made by AWS" {
    when = can(regex("^rslvr-autodefined-", id))
  }
  apart "shared by another account" {
    when = share_status == "SHARED_WITH_ME"
  }
}

type "aws_route53_resolver_rule_association" {
  apart "made by AWS with its VPC" {
    when = can(regex("^rslvr-autodefined-", resolver_rule_id))
  }
}

type "aws_cloudfront_distribution" {
  arn "cloudfront::\\d+:distribution/(.+)" {}
}

type "aws_wafv2_web_acl_rule" {
  unlistable = "it needs a web ACL, and the provider cannot list web ACLs"
}

# API Gateway

type "aws_api_gateway_rest_api" {
  unseen = ["aws_api_gateway_authorizer", "aws_api_gateway_deployment", "aws_api_gateway_stage"]
  arn "apigateway:[^:]+::/restapis/([^/]+)" {}
}

type "aws_api_gateway_resource" {
  parent "aws_api_gateway_rest_api" {
    arguments = { rest_api_id = id }
  }
  default_when = path == "/"
}

type "aws_api_gateway_method" {
  parent "aws_api_gateway_resource" {
    arguments = { rest_api_id = rest_api_id, resource_id = id }
  }
}

type "aws_api_gateway_integration" {
  parent "aws_api_gateway_resource" {
    arguments = { rest_api_id = rest_api_id, resource_id = id }
  }
}

type "aws_api_gateway_method_response" {
  parent "aws_api_gateway_method" {
    arguments = { rest_api_id = rest_api_id, resource_id = resource_id, http_method = http_method }
  }
}

type "aws_api_gateway_integration_response" {
  parent "aws_api_gateway_integration" {
    arguments = { rest_api_id = rest_api_id, resource_id = resource_id, http_method = http_method }
  }
}

type "aws_apigatewayv2_api" {
  unseen = ["aws_apigatewayv2_authorizer", "aws_apigatewayv2_integration", "aws_apigatewayv2_stage"]
  arn "apigateway:[^:]+::/apis/([^/]+)" {}
}

type "aws_apigatewayv2_route" {
  parent "aws_apigatewayv2_api" {
    arguments = { api_id = id }
  }
}

# Others

type "aws_codebuild_project" {
  arn "codebuild:[^:]+:\\d+:project/.+" { id = "$0" }
}

type "aws_glue_job" {
  arn "glue:[^:]+:\\d+:job/(.+)" {}
}

type "aws_sagemaker_hyper_parameter_tuning_job" {
  on_request = "these are records of past runs"
}

type "aws_sagemaker_training_job" {
  on_request = "these are records of past runs"
}

type "aws_workmail_domain" {
  parent "aws_workmail_organization" {
    arguments = { organization_id = organization_id }
  }
  apart "made by AWS with its organization" {
    when = can(regex("\\.awsapps\\.com$", domain_name))
  }
}

type "aws_workmail_group" {
  parent "aws_workmail_organization" {
    arguments = { organization_id = organization_id }
  }
}

type "aws_workmail_user" {
  parent "aws_workmail_organization" {
    arguments = { organization_id = organization_id }
  }
}
