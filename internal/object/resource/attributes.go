package resource

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/value/marks"
)

// The protocol does not say what an attribute means. This is all that plinth assumes of
// particular providers' names for them. A type that lacks one is simply not helped by it.
const (
	// ID names an object within one provider configuration, and often imports it.
	ID = "id"
	// ARN names an AWS object whichever configuration reads it, since it says which account.
	ARN = "arn"
	// GivenName is the name that the user chose.
	GivenName = "name"
	// Timeouts is the SDKs' block of settings, which says nothing of the object.
	Timeouts = "timeouts"

	// Account is the part of an identity that says whose an object is.
	Account = "account_id"
	// Region is where an object is, and the provider setting that it takes that from.
	Region = "region"

	// OwnTags are those that a block gives its object. AllTags also has those of the provider's DefaultTags.
	OwnTags = "tags"
	AllTags = OwnTags + allTagsSuffix
	// DefaultTags is the provider block whose OwnTags every object gets.
	DefaultTags = "default_tags"
	// IgnoreTags is the provider block that hides tags from every read.
	IgnoreTags = "ignore_tags"
	// Endpoints is the provider block that can send each service's calls to another server.
	Endpoints = "endpoints"

	// allTagsSuffix makes of tags the attribute that also has the keys which the provider adds.
	allTagsSuffix = "_all"
	// reservedTagPrefix starts the keys that AWS writes itself, which can be neither set nor removed.
	reservedTagPrefix = "aws:"
)

// These tell firewall rules apart. A rule's label leaves out the UsualProtocol.
const (
	FromPort      = "from_port"
	ToPort        = "to_port"
	Protocol      = "protocol"
	UsualProtocol = "tcp"
	AnyProtocol   = "-1"
)

var (
	// Labels stand for an object in progress lines, the best first.
	Labels = []string{ID, GivenName}
	// Handles are issued by the provider, and are how other objects refer to this one.
	Handles = []string{ARN, ID}
	// Referable attributes are those by which an object in another stack may name this one.
	Referable = []string{ID, ARN, "self_link", "url", GivenName}
	// Worldwide attributes are never those of two objects, even in different accounts or clusters.
	Worldwide = []string{ARN, "self_link", "uid"}
	// Placing parts of an identity come from the provider's settings, so an import id leaves them out.
	Placing = []string{Account, Region, "project", "subscription_id"}
	// Unique attributes are never those of two objects at once.
	Unique = []string{ID, ARN, "uid"}
	// Distinguishing attributes tell apart objects with one id: some types give all the same, or reuse ids between regions.
	Distinguishing = []string{ARN, "region", "result"}
	// Identifying attributes are shown, and so digested, even when unchanged. To edit this list changes every digest.
	Identifying = []string{ID, GivenName, "tags"}
	// ElementNames name an element of a set, or a statement of a policy, the best first.
	ElementNames = []string{"Sid", "sid", GivenName, "key", "device_name", ID}
	// UsualIDs are the arguments that most often serve as the id.
	UsualIDs = []string{"path", "filename", "bucket"}
	// Tagging attributes hold tags or labels.
	Tagging = []string{"tags", "tags_all", "tag", "labels", "effective_labels", "terraform_labels"}
	// PathIDs is the provider whose ids are paths, of which many lead to one file.
	PathIDs = addr.Builtin("fs")

	// Inherited attributes, if a block does not set them, come from the provider setting of the same name.
	Inherited = []string{Region, "project", "zone"}
	// Locating provider settings decide where a provider looks for objects.
	Locating = []string{
		Region, Endpoints, "profile", "access_key", "assume_role", "assume_role_with_web_identity", "shared_config_files",
		"shared_credentials_files", "host", "config_path", "config_context", "project", "subscription_id",
	}
	// Scoping paths tell apart two objects of one name.
	Scoping = []string{Region, "vpc_id", "availability_zone", "cidr_block", "metadata.0.namespace", "manifest.kind", "manifest.metadata.namespace"}
)

// Naming lists the paths at which a user may name an object of a type, the most telling first.
// idArguments are the arguments that are seen to serve as the id.
func Naming(typeName string, idArguments []string) []string {
	paths := []string{GivenName}
	for _, noun, more := strings.Cut(typeName, "_"); more; _, noun, more = strings.Cut(noun, "_") {
		paths = append(paths, noun+"_name", noun+"_identifier", noun+"_id") // such as function_name
	}
	return slices.Concat(paths, []string{"identifier", "key", "creation_token", "metadata.0.name", "manifest.metadata.name"},
		idArguments, []string{"name_prefix", "bucket_prefix", "identifier_prefix", "tags.Name", "cidr_block", "description"})
}

// IsARN reports whether text refers to an AWS object.
func IsARN(text string) bool { return strings.HasPrefix(text, "arn:") }

// Place is the account and the region of an object, as far as it tells. A global object is placed, and has no region.
func Place(object cty.Value) (account, region string, placed bool) {
	region = UnmarkedText(object, Region)
	fields := strings.SplitN(UnmarkedText(object, ARN), ":", 6)
	if len(fields) < 6 {
		return "", region, region != ""
	}
	return fields[4], cmp.Or(region, fields[3]), true
}

// IgnoresTag reports whether a provider's settings, which have no marks, hide the tag with this key.
func IgnoresTag(settings cty.Value, key string) bool {
	blocks, _ := conform.Member(settings, IgnoreTags)
	if !blocks.IsKnown() || blocks.IsNull() || !blocks.CanIterateElements() {
		return false
	}
	return slices.ContainsFunc(blocks.AsValueSlice(), func(block cty.Value) bool {
		keys, _ := conform.Member(block, "keys")
		prefixes, _ := conform.Member(block, "key_prefixes")
		return slices.Contains(conform.Texts(keys), key) ||
			slices.ContainsFunc(conform.Texts(prefixes), func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
}

// Source names the one argument that decides an attribute. For most that is only known to be the attribute itself.
func Source(attribute string) string {
	if attribute == "tags"+allTagsSuffix {
		return "tags"
	}
	return attribute
}

// Text is an object's string attribute, or "" where that is absent, null, unknown or marked.
func Text(object cty.Value, name string) string {
	v, _ := conform.Member(object, name) // which takes on the object's own marks
	text, _ := asText(v)
	return text
}

// UnmarkedText is Text for a value that will not be shown, so may be secret.
func UnmarkedText(object cty.Value, name string) string {
	v, _ := conform.Member(object, name)
	text, _ := asText(marks.Strip(v))
	return text
}

func asText(v cty.Value) (text string, ok bool) {
	if v.IsMarked() || !v.IsKnown() || v.IsNull() || v.Type() != cty.String {
		return "", false
	}
	return v.AsString(), true
}
