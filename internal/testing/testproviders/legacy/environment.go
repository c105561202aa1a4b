package main

import (
	"maps"
	"os"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/plinth-iac/plinth/internal/testing/testproviders/cloud"
)

// adapt changes the schemas as real providers do, by what they find around them.
func adapt(p *schema.Provider) *schema.Provider {
	p.DataSourcesMap["sdk_thing"].Description = cloud.Padding()
	address := &schema.Schema{Type: schema.TypeString, Required: true, DefaultFunc: defaultAddress}
	switch os.Getenv("SDK_ADDRESS_IN") {
	case "provider":
		p.Schema["address"] = address
	case "resource":
		p.ResourcesMap["sdk_thing"].Schema["address"] = address
	}
	if os.Getenv("SDK_EDITION") == "next" {
		p.ResourcesMap["sdk_thing"].Schema["value"].Sensitive = true
		p.ResourcesMap["sdk_next"] = tagged()
	}
	if os.Getenv("SDK_EDITION") == "aws" {
		maps.Copy(p.ResourcesMap, awsLookalikes())
	}
	return p
}

func defaultAddress() (any, error) {
	if saved, err := os.ReadFile("sdk.address"); err == nil {
		return string(saved), nil
	}
	return schema.EnvDefaultFunc("SDK_ADDRESS", nil)()
}
