// Package wire holds the messages and method names of provider protocols 5 and 6.
package wire

import "google.golang.org/protobuf/proto"

//go:generate go run ./generate

// Method is one remote call, with the types of its request and response.
type Method[Request, Response proto.Message] struct {
	// Name is protocol 6's name for the call.
	Name  string
	name5 string
}

// Path is the method's gRPC path under the given protocol version.
func (m Method[Request, Response]) Path(protocol int) string {
	switch {
	case protocol != 5:
		return "/tfplugin6.Provider/" + m.Name
	case m.name5 != "":
		return "/tfplugin5.Provider/" + m.name5
	default:
		return "/tfplugin5.Provider/" + m.Name
	}
}

// The calls that plinth makes.
var (
	GetSchemas         = Method[*Empty, *SchemasResponse]{"GetProviderSchema", "GetSchema"}
	GetIdentitySchemas = Method[*Empty, *IdentitySchemasResponse]{Name: "GetResourceIdentitySchemas"}
	ValidateProvider   = Method[*ValidateProviderRequest, *ValidateProviderResponse]{"ValidateProviderConfig", "PrepareProviderConfig"}
	Configure          = Method[*ConfigureRequest, *DiagnosticsResponse]{"ConfigureProvider", "Configure"}
	Stop               = Method[*Empty, *StopResponse]{"StopProvider", "Stop"}
	Call               = Method[*CallRequest, *CallResponse]{Name: "CallFunction"}

	ValidateResource = Method[*ConfigRequest, *DiagnosticsResponse]{"ValidateResourceConfig", "ValidateResourceTypeConfig"}
	Upgrade          = Method[*UpgradeRequest, *UpgradeResponse]{Name: "UpgradeResourceState"}
	UpgradeIdentity  = Method[*UpgradeRequest, *UpgradeIdentityResponse]{Name: "UpgradeResourceIdentity"}
	Read             = Method[*ReadRequest, *ReadResponse]{Name: "ReadResource"}
	Plan             = Method[*PlanRequest, *PlanResponse]{Name: "PlanResourceChange"}
	Apply            = Method[*ApplyRequest, *ApplyResponse]{Name: "ApplyResourceChange"}
	Import           = Method[*ImportRequest, *ImportResponse]{Name: "ImportResourceState"}
	Move             = Method[*MoveRequest, *MoveResponse]{Name: "MoveResourceState"}

	ValidateData = Method[*ValidateRequest, *DiagnosticsResponse]{"ValidateDataResourceConfig", "ValidateDataSourceConfig"}
	ReadData     = Method[*ReadDataRequest, *ReadDataResponse]{Name: "ReadDataSource"}

	ValidateEphemeral = Method[*ValidateRequest, *DiagnosticsResponse]{Name: "ValidateEphemeralResourceConfig"}
	Open              = Method[*ConfigRequest, *OpenResponse]{Name: "OpenEphemeralResource"}
	Renew             = Method[*LeaseRequest, *RenewResponse]{Name: "RenewEphemeralResource"}
	Release           = Method[*LeaseRequest, *DiagnosticsResponse]{Name: "CloseEphemeralResource"}

	ValidateList = Method[*ValidateListRequest, *DiagnosticsResponse]{Name: "ValidateListResourceConfig"}
	// List answers with a stream of events.
	List = Method[*ListRequest, *ListEvent]{Name: "ListResource"}
)
