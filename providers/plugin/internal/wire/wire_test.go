package wire

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
)

func compile(t *testing.T, dir, name string) protoreflect.FileDescriptor {
	t.Helper()
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{ImportPaths: []string{dir}})}
	files, err := compiler.Compile(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return files[0]
}

func TestStubsAreCurrent(t *testing.T) {
	source := protodesc.ToFileDescriptorProto(compile(t, ".", "wire.proto"))
	if !proto.Equal(source, protodesc.ToFileDescriptorProto(File_wire_proto)) {
		t.Fatal("wire.proto has changed; run go generate")
	}
}

type signature interface {
	Path(protocol int) string
	messages() (request, response proto.Message)
}

func (Method[Request, Response]) messages() (proto.Message, proto.Message) {
	var request Request
	var response Response
	return request, response
}

func TestAgreesWithPublishedProtocols(t *testing.T) {
	methods := []signature{
		GetSchemas, GetIdentitySchemas, ValidateProvider, Configure, Stop, Call, ValidateResource, Upgrade, UpgradeIdentity,
		Read, Plan, Apply, Import, Move, ValidateData, ReadData, ValidateEphemeral, Open, Renew, Release, ValidateList, List,
	}
	checked := map[protoreflect.FullName]bool{}
	for _, protocol := range []int{5, 6} {
		dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", fmt.Sprint("github.com/hashicorp/terraform-plugin-go/tfprotov", protocol)).Output()
		if err != nil {
			t.Fatal(err)
		}
		name := fmt.Sprint("tfplugin", protocol)
		service := compile(t, filepath.Join(strings.TrimSpace(string(dir)), "internal", name), name+".proto").Services().ByName("Provider")
		c := comparison{t, protocol, map[[2]protoreflect.FullName]bool{}, checked}
		for _, m := range methods {
			rpc, _ := strings.CutPrefix(m.Path(protocol), "/"+string(service.FullName())+"/")
			published := service.Methods().ByName(protoreflect.Name(rpc))
			if published == nil {
				t.Fatalf("%s is not published", m.Path(protocol))
			}
			request, response := m.messages()
			c.message(request.ProtoReflect().Descriptor(), published.Input())
			c.message(response.ProtoReflect().Descriptor(), published.Output())
		}
	}
	for i, all := 0, File_wire_proto.Messages(); i < all.Len(); i++ {
		if !checked[all.Get(i).FullName()] {
			t.Errorf("%s was not compared", all.Get(i).Name())
		}
	}
}

type comparison struct {
	t        *testing.T
	protocol int
	visited  map[[2]protoreflect.FullName]bool
	checked  map[protoreflect.FullName]bool
}

func (c comparison) message(ours, theirs protoreflect.MessageDescriptor) {
	pair := [2]protoreflect.FullName{ours.FullName(), theirs.FullName()}
	if c.visited[pair] {
		return
	}
	c.visited[pair], c.checked[ours.FullName()] = true, true
	for i := range ours.Fields().Len() {
		field := ours.Fields().Get(i)
		published := theirs.Fields().ByNumber(field.Number())
		name := field.Name()
		if name == "raw_state" && theirs.Parent().Name() == "UpgradeResourceIdentity" {
			name = "raw_identity"
		}
		if published == nil || published.Name() != name || published.Cardinality() != field.Cardinality() {
			c.t.Errorf("%s differs from field %d of %s", field.FullName(), field.Number(), theirs.FullName())
			continue
		}
		c.field(field, published)
	}
}

func (c comparison) field(ours, theirs protoreflect.FieldDescriptor) {
	switch {
	case ours.Kind() == protoreflect.BytesKind && theirs.Kind() == protoreflect.MessageKind:
		decodedAs := map[protoreflect.Name][]string{
			"Schema":                 {"Schema"},
			"ResourceIdentitySchema": {"IdentitySchema"},
			"Attribute":              {"Attribute", fmt.Sprint("Attribute", c.protocol)},
		}[theirs.Message().Name()]
		if decodedAs == nil {
			c.t.Errorf("nothing decodes %s", ours.FullName())
		}
		for _, name := range decodedAs {
			c.message(File_wire_proto.Messages().ByName(protoreflect.Name(name)), theirs.Message())
		}
	case ours.Kind() != theirs.Kind():
		c.t.Errorf("%s is %s, but %s is %s", ours.FullName(), ours.Kind(), theirs.FullName(), theirs.Kind())
	case ours.Kind() == protoreflect.MessageKind:
		c.message(ours.Message(), theirs.Message())
	case ours.Kind() == protoreflect.EnumKind:
		for i := range theirs.Enum().Values().Len() {
			want := theirs.Enum().Values().Get(i)
			if got := ours.Enum().Values().ByName(want.Name()); got == nil || got.Number() != want.Number() {
				c.t.Errorf("%s differs on %s", ours.Enum().FullName(), want.FullName())
			}
		}
	}
}
