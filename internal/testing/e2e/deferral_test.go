//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	googleuuid "github.com/google/uuid"
)

const certificateRecords = `
provider "aws" {}
variable "zone" {}
variable "domain" {}
variable "hosts" { type = list(string) }

resource "aws_acm_certificate" "site" {
  domain_name               = "${var.hosts[0]}.${var.domain}"
  subject_alternative_names = [for host in var.hosts : "${host}.${var.domain}"]
  validation_method         = "DNS"
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_route53_record" "validation" {
  for_each = { for option in aws_acm_certificate.site.domain_validation_options : option.resource_record_name => option }
  zone_id  = var.zone
  name     = each.key
  type     = each.value.resource_record_type
  records  = [each.value.resource_record_value]
  ttl      = 60
  lifecycle {
    create_before_destroy = true
  }
}
`

// TestDeferredCertificateRecords keys validation records by names that only the certificate's creation tells.
func TestDeferredCertificateRecords(t *testing.T) {
	t.Parallel()
	cloud, domain := findMoto(t), googleuuid.NewString()+".example"
	created := cloud.send("route53", http.MethodPost, "/2013-04-01/hostedzone",
		fmt.Sprintf("<CreateHostedZoneRequest><Name>%s</Name><CallerReference>%[1]s</CallerReference></CreateHostedZoneRequest>", domain))
	zone := regexp.MustCompile(`/hostedzone/(\w+)`).FindStringSubmatch(created)[1]
	expectRecords := func(want string) {
		t.Helper()
		listing := cloud.send("route53", http.MethodGet, "/2013-04-01/hostedzone/"+zone+"/rrset", "")
		hosts := ""
		for _, match := range regexp.MustCompile(`<Name>_\w+\.(\w)\.`).FindAllStringSubmatch(listing, -1) {
			hosts += match[1]
		}
		if hosts != want {
			t.Errorf("the zone validates the hosts %q, want %q:\n%s", hosts, want, listing)
		}
	}
	p := newMotoProject(t, cloud, certificateRecords)
	p.write("terraform.tfvars", fmt.Appendf(nil, "zone = %q\ndomain = %q\n", zone, domain))

	p.must("apply", "-auto-approve", `-var=hosts=["a", "b"]`)
	expectRecords("ab")

	out := p.must("apply", "-no-color", "-auto-approve", `-var=hosts=["a"]`)
	expectRecords("a")
	if !regexp.MustCompile(`(?s)validation\[[^\n]*Destruction complete.*site \(deposed[^\n]*Destroying`).MatchString(out) {
		t.Errorf("the old certificate should outlive its record:\n%s", out)
	}
}

const regionFromResource = `
resource "terraform_data" "r" { input = "eu-west-1" }
provider "aws" {
  region = terraform_data.r.output
  default_tags {
    tags = { Made = terraform_data.r.id }
  }
}
data "aws_region" "here" {}
resource "terraform_data" "use" { input = data.aws_region.here.region }
resource "aws_sns_topic" "news" {}
output "found" {
  value = "${terraform_data.use.output} ${split(":", aws_sns_topic.news.arn)[3]} ${aws_sns_topic.news.tags_all.Made == terraform_data.r.id}"
}
`

// TestProviderSettingsFromResource has a provider that would take its unknown region from the environment, or find none.
func TestProviderSettingsFromResource(t *testing.T) {
	t.Parallel()
	for name, environment := range map[string]string{"another region": "us-east-1", "no region": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newMotoProject(t, findMoto(t), regionFromResource)
			p.variables = "AWS_DEFAULT_REGION= AWS_REGION=" + environment
			if out := p.must("apply", "-no-color", "-auto-approve"); strings.Contains(out, "us-east-1") {
				t.Errorf("the environment's region is shown:\n%s", out)
			}
			if found := p.must("output", "-raw", "found"); found != "eu-west-1 eu-west-1 true" {
				t.Errorf("the region that was read, the topic's region, and whether it is tagged: %s", found)
			}
		})
	}
}

// TestTimestampInDefaultTags has a setting that no round would make known, so its provider is used as it is.
func TestTimestampInDefaultTags(t *testing.T) {
	t.Parallel()
	p := newMotoProject(t, findMoto(t), `
provider "aws" {
  default_tags {
    tags = { Applied = timestamp() }
  }
}
data "aws_region" "here" {}
resource "aws_sns_topic" "news" { display_name = data.aws_region.here.region }
`)
	p.must("apply", "-auto-approve")
	out := p.must("plan", "-no-color")
	if !strings.Contains(out, "aws_sns_topic.news: Refreshing") || strings.Contains(out, "deferred") || strings.Contains(out, "will be read") {
		t.Errorf("the topic and the data source should be read while planning:\n%s", out)
	}
}

func newMotoProject(t *testing.T, cloud moto, configuration string) *project {
	t.Helper()
	p := plinth.newProject(t)
	p.write("main.tf", []byte(configuration))
	p.write("moto_override.tf", cloud.override())
	p.init()
	return p
}
