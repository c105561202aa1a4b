package main

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/plinth-iac/plinth/internal/testing/testproviders/cloud"
)

type attributes = map[string]*schema.Schema

// awsLookalikes have the names, and a few of the attributes, of types that plinth has facts about.
func awsLookalikes() map[string]*schema.Resource {
	required := &schema.Schema{Type: schema.TypeString, Required: true}
	optional := &schema.Schema{Type: schema.TypeString, Optional: true}
	filled := &schema.Schema{Type: schema.TypeString, Optional: true, Computed: true}
	texts := &schema.Schema{Type: schema.TypeMap, Optional: true, Elem: &schema.Schema{Type: schema.TypeString}}
	names := &schema.Schema{Type: schema.TypeSet, Optional: true, Computed: true, Elem: &schema.Schema{Type: schema.TypeString}}
	code := &schema.Schema{Type: schema.TypeString, Optional: true, ExactlyOneOf: []string{"filename", "image_uri"}}
	blocks := func(members attributes) *schema.Schema {
		return &schema.Schema{Type: schema.TypeList, Optional: true, Computed: true, Elem: &schema.Resource{Schema: members}}
	}
	all := map[string]*schema.Resource{}
	for name, own := range map[string]attributes{
		"aws_s3_bucket":                     {"bucket": required, "policy": filled},
		"aws_s3_bucket_policy":              {"bucket": required, "policy": required},
		"aws_s3_bucket_versioning":          {"bucket": required, "versioning_configuration": blocks(attributes{"status": required})},
		"aws_s3_bucket_public_access_block": {"bucket": required},
		"aws_iam_role":                      {"name": required, "inline_policy": blocks(attributes{"name": optional, "policy": optional}), "managed_policy_arns": names},
		"aws_iam_role_policy_attachment":    {"role": required, "policy_arn": required},
		"aws_iam_policy_attachment":         {"roles": names, "policy_arn": required},
		"aws_iam_role_policy":               {"name": filled, "role": required, "policy": required},
		"aws_route_table":                   {"route": blocks(attributes{"cidr_block": optional})},
		"aws_route":                         {"route_table_id": required, "destination_cidr_block": optional},
		"aws_cloudwatch_log_group":          {"name": required},
		"aws_ecs_cluster":                   {"name": required},
		"aws_eks_cluster":                   {"name": required},
		"aws_eks_node_group":                {"cluster_name": required},
		"aws_db_subnet_group":               {"name": required},
		"aws_db_instance": {
			"identifier": required, "db_subnet_group_name": optional, "parameter_group_name": optional,
			"skip_final_snapshot": {Type: schema.TypeBool, Optional: true},
		},
		"aws_lambda_function": {
			"function_name": required, "description": optional, "role": optional, "s3_bucket": optional, "filename": code, "image_uri": code,
			"environment": blocks(attributes{"variables": texts}),
		},
	} {
		own["tags"], own["arn"] = texts, &schema.Schema{Type: schema.TypeString, Computed: true}
		all[name] = lookalike(name, own)
	}
	return all
}

func lookalike(name string, own attributes) *schema.Resource {
	unsupported := func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
		return diag.Errorf("an %s can only be imported", name)
	}
	return &schema.Resource{
		Schema:        own,
		Importer:      &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
		CreateContext: unsupported,
		UpdateContext: unsupported,
		DeleteContext: unsupported,
		ReadContext: func(_ context.Context, d *schema.ResourceData, configured any) diag.Diagnostics {
			object, err := load(configured.(*cloud.Cloud), name+"."+strings.ReplaceAll(path.Base(d.Id()), ":", "."))
			if object == nil {
				d.SetId("")
				return diag.FromErr(err)
			}
			for name, attribute := range own {
				if attribute.Type == schema.TypeSet { // one that is never set would be planned as unknown
					err = errors.Join(err, d.Set(name, nil))
				}
			}
			for name, value := range object {
				err = errors.Join(err, d.Set(name, value))
			}
			return diag.FromErr(err)
		},
	}
}
