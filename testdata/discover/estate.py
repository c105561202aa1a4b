"""Makes an estate on the moto at AWS_ENDPOINT_URL, through the API and outside any state.

Prints a JSON list of what it made: each object's resource type, and attributes that single it out.
What AWS makes along the way, such as a VPC's default security group, is not in the list.
"""

import json
import os
import sys
import urllib.parse

import boto3

if urllib.parse.urlsplit(os.environ.get("AWS_ENDPOINT_URL", "")).hostname != "127.0.0.1":
    sys.exit("AWS_ENDPOINT_URL must be a moto on 127.0.0.1")

objects = []


def made(kind, **attributes):
    objects.append({"type": "aws_" + kind, "attributes": attributes})


def named(kind, name):
    return {"TagSpecifications": [{"ResourceType": kind, "Tags": [{"Key": "Name", "Value": name}]}]}


def policy(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


def network(ec2):
    vpc = ec2.create_vpc(CidrBlock="10.40.0.0/16", **named("vpc", "shop"))["Vpc"]["VpcId"]
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    made("vpc", id=vpc)

    gateway = ec2.create_internet_gateway(**named("internet-gateway", "shop"))["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    made("internet_gateway", id=gateway)

    subnets = []
    for tier, name in enumerate(["public", "private"]):
        table = ec2.create_route_table(VpcId=vpc, **named("route-table", name))["RouteTable"]["RouteTableId"]
        made("route_table", id=table)
        if name == "public":
            ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
            made("route", route_table_id=table, gateway_id=gateway)
        for index, zone in enumerate("ab"):
            subnet = ec2.create_subnet(
                VpcId=vpc,
                CidrBlock=f"10.40.{2 * tier + index}.0/24",
                AvailabilityZone="us-east-1" + zone,
                **named("subnet", f"{name}-{zone}"),
            )["Subnet"]["SubnetId"]
            made("subnet", id=subnet)
            made("route_table_association", id=ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)["AssociationId"])
            subnets.append(subnet)

    groups = []
    for name, port in [("web", 443), ("database", 5432)]:
        group = ec2.create_security_group(GroupName=name, Description=f"The {name} servers", VpcId=vpc)["GroupId"]
        made("security_group", id=group)
        made("vpc_security_group_egress_rule", security_group_id=group)
        source = {"UserIdGroupPairs": [{"GroupId": groups[0]}]} if groups else {"IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
        ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[{"IpProtocol": "tcp", "FromPort": port, "ToPort": port, **source}])
        made("vpc_security_group_ingress_rule", security_group_id=group)
        groups.append(group)
    return subnets[0]


def servers(ec2, subnet, key):
    # It has no security group, since moto loses those that the provider sends with a network interface.
    root = {"VolumeSize": 10, "VolumeType": "gp2", "DeleteOnTermination": True}
    instance = ec2.run_instances(
        ImageId="ami-12c6146b",
        InstanceType="t3.micro",
        MinCount=1,
        MaxCount=1,
        SubnetId=subnet,
        # Moto encrypts any root volume that is given a size.
        BlockDeviceMappings=[{"DeviceName": "/dev/sda1", "Ebs": {**root, "Encrypted": True, "KmsKeyId": key["Arn"]}}],
        **named("instance", "web"),
    )["Instances"][0]["InstanceId"]
    made("instance", id=instance)

    volume = ec2.create_volume(AvailabilityZone="us-east-1a", Size=20, VolumeType="gp3", **named("volume", "data"))["VolumeId"]
    made("ebs_volume", id=volume)
    ec2.attach_volume(VolumeId=volume, InstanceId=instance, Device="/dev/sdf")
    made("volume_attachment", volume_id=volume)


def messages(sqs, sns, events, key):
    topics = {}
    for name in ["orders", "alerts"]:
        topics[name] = sns.create_topic(Name=name, Attributes={"KmsMasterKeyId": key["KeyId"]})["TopicArn"]
        made("sns_topic", arn=topics[name])
    text = policy(Principal={"Service": "events.amazonaws.com"}, Action="sns:Publish", Resource=topics["alerts"])
    sns.set_topic_attributes(TopicArn=topics["alerts"], AttributeName="Policy", AttributeValue=text)
    made("sns_topic_policy", arn=topics["alerts"])

    for name in ["returns", "orders"]:
        url = sqs.create_queue(QueueName=name, Attributes={"VisibilityTimeout": "90"})["QueueUrl"]
        queue = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
        made("sqs_queue", arn=queue)
    text = policy(Principal={"Service": "sns.amazonaws.com"}, Action="sqs:SendMessage", Resource=queue)
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": text})
    made("sqs_queue_policy")
    made("sns_topic_subscription", arn=sns.subscribe(TopicArn=topics["orders"], Protocol="sqs", Endpoint=queue)["SubscriptionArn"])

    events.put_rule(Name="nightly", ScheduleExpression="rate(1 day)")
    made("cloudwatch_event_rule", name="nightly")
    events.put_targets(Rule="nightly", Targets=[{"Id": "alert", "Arn": topics["alerts"]}])
    made("cloudwatch_event_target", rule="nightly")
    return topics["alerts"]


def buckets(s3, topic):
    for name in ["shop-plain", "shop-assets"]:
        s3.create_bucket(Bucket=name)
        made("s3_bucket", bucket=name)

    def setting(kind, put, **arguments):
        put(Bucket=name, **arguments)
        made("s3_bucket_" + kind, bucket=name)

    setting("versioning", s3.put_bucket_versioning, VersioningConfiguration={"Status": "Enabled"})
    setting("policy", s3.put_bucket_policy, Policy=policy(Principal="*", Action="s3:GetObject", Resource=f"arn:aws:s3:::{name}/*"))
    setting(
        "lifecycle_configuration",
        s3.put_bucket_lifecycle_configuration,
        LifecycleConfiguration={"Rules": [{"ID": "old", "Status": "Enabled", "Filter": {"Prefix": "tmp/"}, "Expiration": {"Days": 7}}]},
    )
    setting(
        "server_side_encryption_configuration",
        s3.put_bucket_encryption,
        ServerSideEncryptionConfiguration={"Rules": [{"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "aws:kms"}}]},
    )
    setting("public_access_block", s3.put_public_access_block, PublicAccessBlockConfiguration={"BlockPublicAcls": True})
    setting("ownership_controls", s3.put_bucket_ownership_controls, OwnershipControls={"Rules": [{"ObjectOwnership": "ObjectWriter"}]})
    # The provider cannot list these three.
    setting("cors_configuration", s3.put_bucket_cors, CORSConfiguration={"CORSRules": [{"AllowedMethods": ["GET"], "AllowedOrigins": ["*"]}]})
    setting("website_configuration", s3.put_bucket_website, WebsiteConfiguration={"IndexDocument": {"Suffix": "index.html"}})
    setting(
        "notification",
        s3.put_bucket_notification_configuration,
        NotificationConfiguration={"TopicConfigurations": [{"Id": "gone", "TopicArn": topic, "Events": ["s3:ObjectRemoved:*"]}]},
    )
    s3.put_object(Bucket=name, Key="index.html", Body=b"Data is not adopted.")


def identities(iam):
    read = iam.create_policy(PolicyName="read-assets", PolicyDocument=policy(Action="s3:GetObject", Resource="arn:aws:s3:::shop-assets/*"))
    read = read["Policy"]["Arn"]
    made("iam_policy", arn=read)

    for name, service in [("web-server", "ec2"), ("resizer", "lambda")]:
        iam.create_role(RoleName=name, AssumeRolePolicyDocument=policy(Action="sts:AssumeRole", Principal={"Service": service + ".amazonaws.com"}))
        made("iam_role", name=name)
        iam.attach_role_policy(RoleName=name, PolicyArn=read)
        made("iam_role_policy_attachment", role=name)
        iam.put_role_policy(RoleName=name, PolicyName="write-logs", PolicyDocument=policy(Action="logs:PutLogEvents", Resource="*"))
        made("iam_role_policy", role=name)

    iam.create_user(UserName="deploy", Path="/ci/")
    made("iam_user", name="deploy")
    iam.attach_user_policy(UserName="deploy", PolicyArn=read)
    made("iam_user_policy_attachment", user="deploy")

    iam.create_service_linked_role(AWSServiceName="autoscaling.amazonaws.com")


def data(dynamodb, ecr, ssm):
    dynamodb.create_table(
        TableName="carts",
        BillingMode="PAY_PER_REQUEST",
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ["customer", "day"]],
        KeySchema=[{"AttributeName": "customer", "KeyType": "HASH"}],
        GlobalSecondaryIndexes=[
            {"IndexName": "by-day", "KeySchema": [{"AttributeName": "day", "KeyType": "HASH"}], "Projection": {"ProjectionType": "ALL"}}
        ],
    )
    made("dynamodb_table", name="carts")

    ecr.create_repository(repositoryName="shop/web", imageTagMutability="IMMUTABLE")
    made("ecr_repository", name="shop/web")
    ecr.set_repository_policy(repositoryName="shop/web", policyText=policy(Sid="pull", Principal="*", Action="ecr:BatchGetImage"))
    made("ecr_repository_policy", repository="shop/web")

    for name, kind, value in [("/shop/motto", "String", "Open all hours"), ("/shop/password", "SecureString", "correct-horse-battery")]:
        ssm.put_parameter(Name=name, Type=kind, Value=value)
        made("ssm_parameter", name=name)


def monitoring(logs):
    for name in ["/shop/resizer", "/shop/web"]:
        logs.create_log_group(logGroupName=name)
        logs.put_retention_policy(logGroupName=name, retentionInDays=30)
        made("cloudwatch_log_group", name=name)
    metric = {"metricName": "errors", "metricNamespace": "shop", "metricValue": "1", "unit": "Count"}
    logs.put_metric_filter(logGroupName=name, filterName="errors", filterPattern="ERROR", metricTransformations=[metric])
    made("cloudwatch_log_metric_filter", name="errors")


def dns(route53):
    zone = route53.create_hosted_zone(Name="shop.test", CallerReference="shop", HostedZoneConfig={"Comment": "The shop"})
    zone = zone["HostedZone"]["Id"].split("/")[-1]
    made("route53_zone", zone_id=zone)
    for name, kind, value in [("www.shop.test", "A", "192.0.2.1"), ("eu.shop.test", "NS", "ns.shop.test")]:
        record = {"Name": name, "Type": kind, "TTL": 300, "ResourceRecords": [{"Value": value}]}
        route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]})
        made("route53_record", name=name, type=kind)


def keys(kms):
    key = kms.create_key(Description="Shop data", KeyUsage="ENCRYPT_DECRYPT")["KeyMetadata"]
    made("kms_key", id=key["KeyId"])
    kms.create_alias(AliasName="alias/shop", TargetKeyId=key["KeyId"])
    made("kms_alias", name="alias/shop")
    return key


client = boto3.Session(region_name="us-east-1").client
ec2 = client("ec2")
key = keys(client("kms"))
servers(ec2, network(ec2), key)
alerts = messages(client("sqs"), client("sns"), client("events"), key)
buckets(client("s3"), alerts)
identities(client("iam"))
data(client("dynamodb"), client("ecr"), client("ssm"))
monitoring(client("logs"))
dns(client("route53"))
json.dump(objects, sys.stdout)
