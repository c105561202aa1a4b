package known

import (
	"maps"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

func object(t *testing.T, source string) cty.Value {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(source), "object", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	v, diags := expr.Value(nil)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return v
}

func TestARNs(t *testing.T) {
	const account = "123456789012"
	for _, c := range []struct{ arn, resourceType, id string }{
		{"arn:aws:s3:::logs", "aws_s3_bucket", "logs"},
		{"arn:aws-cn:s3:::logs", "aws_s3_bucket", "logs"},
		{"arn:aws:iam::" + account + ":role/ci/deep/deploy", "aws_iam_role", "deploy"},
		{"arn:aws:iam::" + account + ":policy/read", "aws_iam_policy", "arn:aws:iam::" + account + ":policy/read"},
		{"arn:aws:ec2:eu-west-1:" + account + ":vpc/vpc-1", "aws_vpc", "vpc-1"},
		{"arn:aws:sqs:eu-west-1:" + account + ":jobs.fifo", "aws_sqs_queue", "https://sqs.eu-west-1.amazonaws.com/" + account + "/jobs.fifo"},
		{"arn:aws:sns:eu-west-1:" + account + ":news:1-2", "aws_sns_topic_subscription", "arn:aws:sns:eu-west-1:" + account + ":news:1-2"},
		{"arn:aws:logs:eu-west-1:" + account + ":log-group:/app/web:*", "aws_cloudwatch_log_group", "/app/web"},
		{"arn:aws:ssm:eu-west-1:" + account + ":parameter/app/url", "aws_ssm_parameter", "/app/url"},
		{"arn:aws:eks:eu-west-1:" + account + ":nodegroup/prod/small/1-2", "aws_eks_node_group", "prod:small"},
		{"arn:aws:elasticloadbalancing:eu-west-1:" + account + ":loadbalancer/old", "aws_elb", "old"},
		// These name something inside an object, or could be either of two.
		{"arn:aws:s3:::logs/key", "", ""},
		{"arn:aws:lambda:eu-west-1:" + account + ":function:resize:live", "", ""},
		{"arn:aws:dynamodb:eu-west-1:" + account + ":table/carts/index/by-day", "", ""},
		{"arn:aws:ssm:eu-west-1:" + account + ":parameter/url", "", ""},
		{"arn:aws:ec2:eu-west-1:" + account + ":security-group-rule/sgr-1", "", ""},
		{"vpc-1", "", ""},
	} {
		resourceType := TypeOfARN(c.arn)
		id, _ := Of(resourceType).IDFromARN(c.arn)
		if resourceType != c.resourceType || id != c.id {
			t.Errorf("%s is %s %q, want %s %q", c.arn, resourceType, id, c.resourceType, c.id)
		}
	}
	if id, _ := Of("aws_s3_bucket_versioning").IDFromARN("arn:aws:s3:::logs"); id != "logs" {
		t.Errorf("a bucket's ARN gives its versioning the id %q", id)
	}
	if id, _ := Of("aws_vpc_security_group_egress_rule").IDFromARN("arn:aws:ec2:eu-west-1:1:security-group-rule/sgr-1"); id != "sgr-1" {
		t.Errorf("a rule's ARN gives the id %q", id)
	}
	if id, ok := Of("aws_iam_role_policy").IDFromARN("arn:aws:iam::" + account + ":role/app"); ok {
		t.Errorf("a role's ARN gives one of its policies the id %q", id)
	}
}

func TestDefaults(t *testing.T) {
	topicPolicy := func(account, more string) string {
		return `{ owner = "1", policy = <<-END
			{"Statement": [{"Sid": "__default_statement_ID", "Effect": "Allow", "Principal": {"AWS": "*"},
			"Condition": {"StringEquals": {"AWS:SourceOwner": "` + account + `"}}}` + more + `]}
			END
		}`
	}
	acl := func(grantee string) string {
		return `{ access_control_policy = [{ owner = [{ id = "me" }], grant = [{ permission = "FULL_CONTROL", grantee = [{ id = "` + grantee + `" }] }] }] }`
	}
	encryption := func(algorithm string) string {
		return `{ rule = [{ bucket_key_enabled = false, apply_server_side_encryption_by_default = [{ sse_algorithm = "` + algorithm + `" }] }] }`
	}
	for _, c := range []struct{ resourceType, unset, set string }{
		{"aws_s3_bucket_versioning", `{ versioning_configuration = [{ status = "Disabled" }] }`, `{ versioning_configuration = [{ status = "Suspended" }] }`},
		{"aws_s3_bucket_acl", acl("me"), acl("you")},
		{"aws_s3_bucket_server_side_encryption_configuration", encryption("AES256"), encryption("aws:kms")},
		{"aws_s3_bucket_ownership_controls", `{ rule = [{ object_ownership = "BucketOwnerEnforced" }] }`, `{ rule = [{ object_ownership = "ObjectWriter" }] }`},
		{"aws_sns_topic_policy", topicPolicy("1", ""), topicPolicy("2", "")},
		{"aws_sns_topic_policy", topicPolicy("1", ""), topicPolicy("1", `, {"Effect": "Allow"}`)},
		{"aws_route", `{ gateway_id = "local", origin = "" }`, `{ gateway_id = "igw-1", origin = "CreateRoute" }`},
		{"aws_route_table_association", `{ subnet_id = "", gateway_id = null }`, `{ subnet_id = "subnet-1", gateway_id = null }`},
		{"aws_sqs_queue_policy", `{ policy = "" }`, `{ renamed_in_a_later_version = "" }`},
	} {
		if !Of(c.resourceType).IsDefault(object(t, c.unset)) {
			t.Errorf("%s %s is not taken for a default", c.resourceType, c.unset)
		}
		if Of(c.resourceType).IsDefault(object(t, c.set)) {
			t.Errorf("%s %s is taken for a default", c.resourceType, c.set)
		}
	}
}

func TestApart(t *testing.T) {
	for _, c := range []struct{ resourceType, apart, ordinary string }{
		{"aws_iam_role", `{ path = "/aws-service-role/ecs.amazonaws.com/" }`, `{ path = "/service-role/", name = "app" }`},
		{"aws_kms_alias", `{ name = "alias/aws/s3" }`, `{ name = "alias/awsome" }`},
		{"aws_secretsmanager_secret", `{ name = "rds!db-1" }`, `{ name = "rds/db-1" }`},
		{"aws_route", `{ gateway_id = "", destination_prefix_list_id = "pl-1", vpc_endpoint_id = "vpce-1" }`, `{ gateway_id = "", destination_prefix_list_id = "", vpc_endpoint_id = "vpce-1" }`},
		{"aws_lb", `{ tags_all = { "elbv2.k8s.aws/cluster" = "prod" } }`, `{ tags_all = null }`},
		{"aws_type_with_no_block", `{ tags_all = { "eks:nodegroup-name" = "small" } }`, `{ tags_all = { Name = "small" } }`},
	} {
		if Of(c.resourceType).Apart(object(t, c.apart).Mark("sensitive")) == "" {
			t.Errorf("%s %s is not set apart", c.resourceType, c.apart)
		}
		if reason := Of(c.resourceType).Apart(object(t, c.ordinary)); reason != "" {
			t.Errorf("%s %s is set apart: %s", c.resourceType, c.ordinary, reason)
		}
	}
}

func TestOwners(t *testing.T) {
	for _, c := range []struct{ resourceType, owner, owned, free string }{
		{
			"aws_route53_record", `{ zone_id = "Z1", name = "shop.test" }`,
			`{ zone_id = "Z1", type = "NS", name = "shop.test." }`, `{ zone_id = "Z1", type = "NS", name = "eu.shop.test" }`,
		},
		{
			"aws_ebs_volume", `{ root_block_device = [{ volume_id = "vol-1" }], ebs_block_device = [{ volume_id = "vol-2", delete_on_termination = false }] }`,
			`{ id = "vol-1" }`, `{ id = "vol-2" }`,
		},
		{"aws_internet_gateway", `{ id = "vpc-1" }`, `{ vpc_id = "vpc-default" }`, `{ vpc_id = "vpc-1" }`},
		{"aws_internet_gateway", `{ id = "vpc-1" }`, `{ vpc_id = "vpc-default" }`, `{ vpc_id = "" }`},
	} {
		owns := Of(c.resourceType).Owners[0].Owns([]cty.Value{object(t, c.owner)})
		if !owns(object(t, c.owned)) || owns(object(t, c.free)) {
			t.Errorf("%s should own the %s %s, and not %s", c.owner, c.resourceType, c.owned, c.free)
		}
	}
}

func TestCompanionIDs(t *testing.T) {
	for _, c := range []struct {
		resourceType, whole string
		want                []string
	}{
		{"aws_iam_role_policy", `{ name = "app", inline_policy = [{ name = "logs" }, { name = "" }] }`, []string{"app:logs"}},
		{"aws_iam_role_policy_attachment", `{ name = "app", managed_policy_arns = ["arn:a"] }`, []string{"app/arn:a"}},
		{"aws_s3_bucket_versioning", `{ id = "logs" }`, []string{"logs"}},
		{"aws_s3_bucket_policy", `{ id = "logs", bucket = "logs", policy = "" }`, nil},
		{"aws_sqs_queue_policy", `{ id = "http://127.0.0.1:1/2/jobs", policy = "{}", region = "eu-west-1" }`, []string{"https://sqs.eu-west-1.amazonaws.com/2/jobs"}},
		{"aws_sqs_queue_policy", `{ id = "https://sqs.cn-north-1.amazonaws.com.cn/2/jobs", policy = "{}", region = "cn-north-1" }`, []string{"https://sqs.cn-north-1.amazonaws.com.cn/2/jobs"}},
		{"aws_sqs_queue_policy", `{ id = "https://sqs.eu-west-1.amazonaws.com/2/jobs", policy = "", region = "eu-west-1" }`, nil},
		{"aws_route", `{ id = "rtb-1" }`, nil},
	} {
		if got := Of(c.resourceType).Part.IDs(object(t, c.whole)); !slices.Equal(got, c.want) {
			t.Errorf("%s of %s has the ids %q, want %q", c.resourceType, c.whole, got, c.want)
		}
	}
}

func TestRecordsHaveOneImportID(t *testing.T) {
	for source, want := range map[string]string{
		`{ zone_id = "Z1", type = "A", name = "www.shop.test.", fqdn = null, set_identifier = null }`: "Z1_www.shop.test_A",
		`{ zone_id = "Z1", type = "A", name = "www", fqdn = "WWW.shop.test" }`:                        "Z1_www.shop.test_A",
		`{ zone_id = "Z1", type = "A", name = "\\052.shop.test.", fqdn = "", set_identifier = "eu" }`: "Z1_*.shop.test_A_eu",
	} {
		if got := Of("aws_route53_record").ImportID(object(t, source)); got != want {
			t.Errorf("%s has the import id %q, want %q", source, got, want)
		}
	}
}

func TestRisks(t *testing.T) {
	database := Of("aws_db_instance")
	if got := slices.Collect(maps.Keys(database.Risks(object(t, `{ skip_final_snapshot = true }`)))); !slices.Equal(got, []string{"skip_final_snapshot"}) {
		t.Errorf("risky arguments: %q", got)
	}
	if got := database.Risks(object(t, `{ skip_final_snapshot = false }`)); len(got) > 0 {
		t.Errorf("a safe database has the risks %q", got)
	}
}

func TestNothingIsKnownOfOtherProviders(t *testing.T) {
	other := Of("acme_widget")
	v := object(t, `{ id = "1", tags_all = { "eks:nodegroup-name" = "small" } }`)
	if other.Apart(v) != "" || other.IsDefault(v) || other.ImportID(v) != "" || other.Listings() != nil {
		t.Error("a rule applied to a provider that has no file")
	}
}

func TestAnOlderRuleHasTheEffectsOfItsRules(t *testing.T) {
	older := func(rest string) []string {
		return Of("aws_security_group_rule").Effects(object(t, `{type = "ingress", security_group_id = "sg-1", ipv6_cidr_blocks = null,
			prefix_list_ids = [], cidr_blocks = ["10.0.0.0/8", "10.1.0.0/16"], source_security_group_id = null, self = false, `+rest+`}`))
	}
	const web, all = `protocol = "tcp", from_port = 80, to_port = 80`, `protocol = "-1", from_port = 0, to_port = 0`
	const toWeb = `ip_protocol = "tcp", from_port = 80, to_port = 80, `
	for _, c := range []struct {
		older, direction, rule string
		same                   bool
	}{
		{web, "ingress", toWeb + `cidr_ipv4 = "10.1.0.0/16"`, true},
		{web, "egress", toWeb + `cidr_ipv4 = "10.1.0.0/16"`, false},
		{web, "ingress", toWeb + `cidr_ipv4 = "10.2.0.0/16"`, false},
		{web, "ingress", toWeb + `cidr_ipv4 = "10.1.0.0/16", to_port = 81`, false},
		{web, "ingress", toWeb + `cidr_ipv4 = "10.1.0.0/16", security_group_id = "sg-2"`, false},
		{web + `, self = true`, "ingress", toWeb + `referenced_security_group_id = "sg-1"`, true},
		{web + `, source_security_group_id = "sg-2"`, "ingress", toWeb + `referenced_security_group_id = "123456789012/sg-2"`, true},
		{all, "ingress", `ip_protocol = "-1", from_port = null, to_port = null, cidr_ipv4 = "10.0.0.0/8"`, true},
	} {
		effects := Of("aws_vpc_security_group_" + c.direction + "_rule").Effects(object(t, `{security_group_id = "sg-1",
			cidr_ipv4 = null, cidr_ipv6 = null, prefix_list_id = null, referenced_security_group_id = null, `+c.rule+`}`))
		if len(effects) != 1 || slices.Contains(older(c.older), effects[0]) != c.same {
			t.Errorf("%s has %q, and the older rule %q", c.rule, effects, older(c.older))
		}
	}
}

func TestLabels(t *testing.T) {
	const rule = `{ security_group_id = "sg-1", cidr_ipv4 = null, cidr_ipv6 = null, prefix_list_id = null, referenced_security_group_id = null, from_port = null, to_port = null, `
	for _, c := range []struct{ resourceType, source, want string }{
		{"aws_vpc_security_group_ingress_rule", rule + `ip_protocol = "tcp", from_port = 80, to_port = 80, cidr_ipv4 = "10.0.0.0/8" }`, "tcp 80 from 10.0.0.0/8 (sg-1)"},
		{"aws_vpc_security_group_ingress_rule", rule + `ip_protocol = "udp", from_port = 1, to_port = 9, referenced_security_group_id = "sg-1" }`, "udp 1-9 from self (sg-1)"},
		{"aws_vpc_security_group_egress_rule", rule + `ip_protocol = "-1", cidr_ipv6 = "::/0" }`, "all to ::/0 (sg-1)"},
		{"aws_vpc_security_group_egress_rule", rule + `ip_protocol = "50", prefix_list_id = "pl-1" }`, "50 to pl-1 (sg-1)"},
		{"aws_lambda_event_source_mapping", `{ function_arn = "arn:aws:lambda:r:1:function:f:live", event_source_arn = "arn:aws:dynamodb:r:1:table/t/stream/2024" }`, "f from t"},
		{"aws_sns_topic_subscription", `{ protocol = "sqs", endpoint = "arn:aws:sqs:r:1:jobs" }`, "sqs jobs"},
		{"aws_sns_topic_subscription", `{ protocol = "https", endpoint = "https://example.com/token" }`, "https"},
	} {
		if got := Of(c.resourceType).Label(object(t, c.source)); got != c.want {
			t.Errorf("%s has the label %q, want %q", c.source, got, c.want)
		}
	}
}

func TestZonesFollowFromSubnets(t *testing.T) {
	group := Of("aws_autoscaling_group")
	if got := group.Derived(object(t, `{ vpc_zone_identifier = ["subnet-1"] }`)); !slices.Equal(got, []string{"availability_zones"}) {
		t.Errorf("a group with subnets derives %q", got)
	}
	if got := group.Derived(object(t, `{ vpc_zone_identifier = [] }`)); len(got) > 0 {
		t.Errorf("a group without subnets derives %q", got)
	}
}
