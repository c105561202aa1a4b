package plan

import "github.com/plinth-iac/plinth/internal/object/change"

// The parts of a plan. They are declared below this package, so that review can read them.
type (
	// Change is the plan for one object.
	Change = change.Change
	// Action is what applying a change does.
	Action = change.Action
	// Reason says why an action was chosen.
	Reason = change.Reason
	// Import says where a change looked for an existing object.
	Import = change.Import
	// Held is the change that an object would have had.
	Held = change.Held
	// Hold says why a change is not made.
	Hold = change.Hold
	// Cause is one link in the chain that explains a change.
	Cause = change.Cause
	// Origin says whether a change is due to the branch under review.
	Origin = change.Origin
	// OutputChange is what happens to a root output.
	OutputChange = change.Output
	// Unknown is an interrupted call: one whose result never reached state.
	Unknown = change.Interrupted
	// Fate is what a plan makes of an interrupted call.
	Fate = change.Resolution
)

// The values of Action, Reason, Origin and Fate.
const (
	NoOp             = change.NoOp
	Create           = change.Create
	Read             = change.Read
	Update           = change.Update
	Delete           = change.Delete
	Forget           = change.Forget
	DeleteThenCreate = change.DeleteThenCreate
	CreateThenDelete = change.CreateThenDelete
	ForgetThenCreate = change.ForgetThenCreate

	ReplaceTainted      = change.ReplaceTainted
	ReplaceCannotUpdate = change.ReplaceCannotUpdate
	ReplaceRequested    = change.ReplaceRequested
	ReplaceTriggered    = change.ReplaceTriggered
	DeleteNoBlock       = change.DeleteNoBlock
	DeleteNoModule      = change.DeleteNoModule
	DeleteNoMoveTarget  = change.DeleteNoMoveTarget
	DeleteWrongKeyKind  = change.DeleteWrongKeyKind
	DeleteCountIndex    = change.DeleteCountIndex
	DeleteEachKey       = change.DeleteEachKey
	DeleteDisabled      = change.DeleteDisabled
	ReadConfigUnknown   = change.ReadConfigUnknown
	ReadPending         = change.ReadPending
	ReadInCheck         = change.ReadInCheck

	OriginBranch = change.OriginBranch
	OriginDrift  = change.OriginDrift
	OriginBase   = change.OriginBase

	FateDeferred  = change.Unexamined
	FateRead      = change.Reread
	FateFound     = change.Found
	FateAbsent    = change.Absent
	FateRetried   = change.Retried
	FateUndecided = change.Undecided
)
