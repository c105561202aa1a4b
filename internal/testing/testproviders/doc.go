// Package testproviders builds two real plugins for tests. They also run under OpenTofu.
//
//	registry.opentofu.org/plinth/fw    terraform-plugin-framework, protocol 6
//	registry.opentofu.org/plinth/sdk   SDKv2, protocol 5
//
// # Providers
//
// Both take dir (default "cloud"), region and a sensitive token, and a
// provider_meta block with module. An object is the file DIR/NAME.json, whatever
// its type, and its id is its name. Edit or remove the file to make drift.
// Creating a name that exists fails. Each create, update, delete, open, renew and
// close that takes effect appends "OPERATION TYPE NAME" to DIR/calls.log.
// While DIR/strict exists, deleting an object fails if its name is the value or zone of another.
//
// # fw_thing and sdk_thing
//
//	name, zone        force replacement; name is letters, digits and _.-
//	value, tags       a string and a map of strings
//	secret            sensitive
//	password_wo       write-only; password_length, computed, shows that it arrived
//	revision          computed: 1 at creation, one more with each update
//	region, module    computed: the provider's region and provider_meta at the last write
//	timeouts {}       create, update and delete; they limit block_on
//
// Both are imported by id or by the identity {name}. Schema and identity are at
// version 1; in version 0, value was called content, and the identity was {id}.
//
// fw_thing adds data, of any type. Its private data must follow it through every
// call, as must fw_nested's; only a delete may come with none. Objects of
// fw_old_thing (the same schema) and sdk_thing can be moved to it.
//
// An fw_thing whose value is "kind:NAME" cannot be planned or read without the object NAME, and defers if
// it may. A process lists the objects only once. With FW_DEFERS=always, fw defers whenever it is allowed to.
//
// sdk_thing adds:
//
//	label             stored in lower case by a StateFunc
//	size              defaults to 1
//	aliases           a list that, like tags, reads back empty where it was null
//	settings {}       a list of at most one member
//	rule {}           a set of members
//	ingress           an optional, computed set of {port, note}, also written as blocks
//
// # fw_nested
//
// It has name, id and revision; the nested attributes single, list, set and map;
// and the blocks single_block, group_block, list_block, set_block and map_block.
//
// A member, here and in sdk_thing, has key, a sensitive secret, a computed uid
// ("uid-KEY"), and port, which defaults to 80 (but has no default in fw's sets).
//
// # fw_ticket
//
// Its file is named after its id, which is NAME.RANDOM, so a second create makes a second object.
// It has value and revision, and name, id and slot, which force replacement. Setting id
// makes the plan know the id; setting slot makes that the id, of which the plan knows only the identity.
//
// # sdk_tagged
//
// It has name, tags, metadata { labels }, and a computed status and reason. A write sends only
// the keys that changed, and DIR/NAME.policy, shaped like the object, is then laid over it. While
// DIR/NAME.lag exists, reads after a write show the earlier tags; a number in it counts them down.
//
// # sdk_regional
//
// It has no file, and only a region, which forces replacement and defaults to the provider's.
//
// # sdk_server
//
// It can only be imported, and has the awkward arguments of real providers:
//
//	name, zone            optional and computed; they conflict with name_prefix and zone_id
//	arn, region           "arn:test:NAME", and by default the provider's region
//	old_size, old_note    deprecated; only the first is computed
//	enabled               defaults to true
//	tier, iops            "gold" or "silver"; only a gold server can be created with iops
//	min, max              max needs min
//	policy                JSON, whose layout makes no difference
//	script, peers, tags   a string, a list and a map
//
// # fw_slow
//
// Its calls return before their work is done. It has name, zone and parent, which force
// replacement; value; a sensitive secret; and the computed id, status, status_reason and
// endpoint, which is empty until it is ready. It vanishes with the object that parent names.
//
//	ready_after           reads that find it "starting" after a write; then it is "ready", or "failed" if value is "broken"
//	gone_after            reads that find it "deleting" after a delete
//	DIR/NAME.stuck        while this file exists, status stands still, and status_reason is the file's text
//	DIR/NAME.unreadable   reads fail with the file's text
//	DIR/NAME.hidden       reads do not find it
//	DIR/NAME.undeletable  deletes fail with the file's text
//
// It also logs "ready", "failed" and "gone" as they happen, and each read to DIR/reads/calls.log.
// It has none of the arguments below.
//
// # fw_network, fw_volume and fw_subnet
//
// These can be listed. Each has name, value, tags and a sensitive secret, and a subnet also has
// network_id. An object is the file DIR/TYPE/NAME.json, which may be just {}. A listing takes
// a prefix of names, and one of subnets requires network_id. It goes in order of name, and obeys:
//
//	DIR/TYPE/denied         it fails at once, with the file's text
//	DIR/TYPE/NAME.twice     it gives that object twice
//	DIR/TYPE/NAME.fails     it fails at that object
//	DIR/TYPE/NAME.vanishes  it gives that object, and deletes it
//	DIR/TYPE/NAME.crashes   the plugin panics there
//	DIR/TYPE/NAME.hangs     it writes NAME.started there, and waits until it is cancelled
//
// # Faults
//
// Every other managed type has these arguments. An operation is "create", "read",
// "update" or "delete". Reads and deletes see the values in state.
//
//	fail_on       the operation fails and changes nothing
//	crash_on      the plugin panics
//	partial       they strike after the change is made; fail_on then returns the object
//	warn_on       the operation succeeds with a warning
//	inconsistent  create and update return value with "!" appended
//	block_on      the operation writes DIR/NAME.started, then waits for the file block_until
//	              or for Stop, which writes DIR/NAME.stopped; then it does its work
//	ignore_stop   block_on goes on waiting after Stop
//	only_while    a file; if set, faults are active only while it exists
//
// # Surroundings
//
// Both take -debug, and print TF_REATTACH_PROVIDERS. With LARGE_SCHEMAS set, their
// schemas are large enough to be cached. The others here are sdk's alone:
//
//	login.sh, logout.sh   scripts in the working directory, run at Configure (with the region) and before the plugin exits
//	SDK_ADDRESS_IN        "provider" or "resource": that, or sdk_thing, requires address,
//	                      unless the file sdk.address or the variable SDK_ADDRESS gives it
//	SDK_EDITION           "next" makes sdk_thing's value sensitive, and adds sdk_next, which is like sdk_tagged;
//	                      "aws" adds a few types with AWS's names, which can only be imported, from DIR/TYPE.ID.json
//
// # The rest
//
// The data sources fw_thing and sdk_thing take a name and give value, tags, and the
// reader's region. fw_thing also gives the reader's module.
//
// The ephemeral resource fw_lease takes name and renew_after (a duration), and gives
// token ("token-NAME"). It refuses private data that is not its latest.
//
// The function provider::fw::join(separator, parts...) rejects an empty part.
package testproviders
