package apply_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// design is a configuration of cloud_things in the root and in two modules:
// "m", which has count, and "n", which has for_each.
type design struct {
	blocks []block
	// copies is how many instances each module has.
	copies map[string]int
	// seeds names, by module, a block whose ids its keys wait for.
	seeds map[string]string
}

type block struct {
	// label names the block's objects in the cloud, and survives a moved block.
	label, module string
	// moves counts the renames that a moved block records.
	moves       int
	repeat      repetition
	size        int
	image, note int
	createFirst bool
	links       []link
}

type repetition uint8

const (
	once repetition = iota
	byCount
	byKey
)

type link struct {
	to  string
	how binding
	// firstOnly refers to one instance, where the dependency is on all.
	viaLocal, firstOnly bool
}

type binding uint8

const (
	holds binding = iota
	uses
	follows // depends_on
	counts  // count, for_each or enabled
)

func (d design) clone() design {
	d.blocks, d.copies, d.seeds = slices.Clone(d.blocks), maps.Clone(d.copies), maps.Clone(d.seeds)
	for i := range d.blocks {
		d.blocks[i].links = slices.Clone(d.blocks[i].links)
	}
	return d
}

func (d design) block(label string) *block {
	if i := slices.IndexFunc(d.blocks, func(b block) bool { return b.label == label }); i >= 0 {
		return &d.blocks[i]
	}
	return nil
}

// written leaves out the links into a module without instances, which have nothing to name.
func (d design) written(b block) []link {
	return slices.DeleteFunc(slices.Clone(b.links), func(l link) bool {
		module := d.block(l.to).module
		return module != b.module && module != "" && d.copies[module] == 0
	})
}

func (d design) reaches(from, to string) bool {
	return from == to || slices.ContainsFunc(d.block(from).links, func(l link) bool { return d.reaches(l.to, to) })
}

// seed is nil unless the module's keys wait for a block that is still there, and needs nothing from a module.
func (d design) seed(module string) *block {
	seed := d.block(d.seeds[module])
	if seed == nil || slices.ContainsFunc(d.blocks, func(b block) bool { return b.module != "" && d.reaches(seed.label, b.label) }) {
		return nil
	}
	return seed
}

// relation holds pairs of labels: a dependent, and what it depends on.
type relation map[[2]string]bool

func (d design) direct() relation {
	r := relation{}
	for _, b := range d.blocks {
		for _, l := range d.written(b) {
			r[[2]string{b.label, l.to}] = true
		}
		if seed := d.seed(b.module); seed != nil {
			r[[2]string{b.label, seed.label}] = true
		}
	}
	return r
}

func closure(relations ...relation) relation {
	all := relation{}
	for _, r := range relations {
		maps.Copy(all, r)
	}
	for size := 0; size < len(all); {
		size = len(all)
		for first := range all {
			for second := range all {
				if first[1] == second[0] {
					all[[2]string{first[0], second[1]}] = true
				}
			}
		}
	}
	return all
}

// createsFirst is create_before_destroy once it has spread.
func (d design) createsFirst() map[string]bool {
	flags := map[string]bool{}
	for _, b := range d.blocks {
		flags[b.label] = b.createFirst
	}
	for pair := range closure(d.direct()) {
		flags[pair[1]] = flags[pair[1]] || d.block(pair[0]).createFirst
	}
	return flags
}

func (b block) name() string { return fmt.Sprintf("%s_%d", b.label, b.moves) }

// source gathers a design's HCL, by module.
type source struct {
	design
	text, arguments map[string]string
	declared        map[string]bool
}

func (d design) files() map[string]string {
	s := source{d, map[string]string{}, map[string]string{}, map[string]bool{}}
	for _, b := range d.blocks {
		s.resource(b)
	}
	files := map[string]string{"main.tf": s.text[""] + "locals { at = \"\" }\n"}
	for _, module := range []string{"m", "n"} {
		var awaited []string
		if seed := d.seed(module); seed != nil {
			awaited = append(awaited, s.ids(*seed, ""))
		}
		repeat, key := repeatHCL(map[string]repetition{"m": byCount, "n": byKey}[module], sizeHCL(d.copies[module], awaited))
		files["main.tf"] += fmt.Sprintf("module %q {\n  source = \"./%[1]s\"\n%s  at = \"%[1]s%[3]s\"\n%s}\n", module, repeat, key, s.arguments[module])
		files[module+"/main.tf"] = s.text[module] + "variable \"at\" {}\nlocals { at = var.at }\n"
	}
	return files
}

// sizeHCL gives an expression for size, which is unknown while any id in the awaited lists is.
func sizeHCL(size int, awaited []string) string {
	if awaited == nil {
		return strconv.Itoa(size)
	}
	return fmt.Sprintf(`tonumber(substr("${sha1(jsonencode([%s]))}%d", 40, -1))`, strings.Join(awaited, ", "), size)
}

func repeatHCL(repeat repetition, size string) (argument, key string) {
	switch repeat {
	case byCount:
		return fmt.Sprintf("  count = %s\n", size), "${count.index}"
	case byKey:
		return fmt.Sprintf("  for_each = toset([for i in range(%s) : \"k${i}\"])\n", size), "${each.key}"
	default:
		return "", ""
	}
}

func (s source) resource(b block) {
	var lists [4][]string
	for i, l := range s.written(b) {
		target := *s.block(l.to)
		expr := s.ids(target, b.module)
		if l.firstOnly {
			expr = fmt.Sprintf("[for i, id in %s : id if i == 0]", expr)
		}
		switch {
		case l.viaLocal || l.how == follows && target.module != b.module:
			s.text[b.module] += fmt.Sprintf("locals { %s_link%d = %s }\n", b.label, i, expr)
			expr = fmt.Sprintf("local.%s_link%d", b.label, i)
		case l.how == follows:
			expr = "cloud_thing." + target.name()
		}
		lists[l.how] = append(lists[l.how], expr)
	}
	repeat, key := repeatHCL(b.repeat, sizeHCL(b.size, lists[counts]))
	enabled := ""
	if b.repeat == once && lists[counts] != nil {
		enabled = "enabled = 1 == " + sizeHCL(1, lists[counts])
	}
	s.text[b.module] += fmt.Sprintf(`resource "cloud_thing" %q {
%s  name = "${local.at}/%s/%s"
  image = %d
  note = %d
  holds = flatten([%s])
  uses = flatten([%s])
  depends_on = [%s]
  lifecycle {
    create_before_destroy = %t
    %s
  }
}
`, b.name(), repeat, b.label, key, b.image, b.note,
		strings.Join(lists[holds], ", "), strings.Join(lists[uses], ", "), strings.Join(lists[follows], ", "), b.createFirst, enabled)
	for i := range b.moves {
		s.text[b.module] += fmt.Sprintf("moved {\n  from = cloud_thing.%s_%d\n  to = cloud_thing.%[1]s_%[3]d\n}\n", b.label, i, i+1)
	}
}

// ids is an expression, valid in the module from, for the ids of b's instances.
func (s source) ids(b block, from string) string {
	fresh := func(kind string) bool {
		key := kind + from + "." + b.label
		defer func() { s.declared[key] = true }()
		return !s.declared[key]
	}
	switch {
	case b.module == from:
		return fmt.Sprintf([...]string{once: "[cloud_thing.%s.id]", byCount: "cloud_thing.%s[*].id", byKey: "[for t in cloud_thing.%s : t.id]"}[b.repeat], b.name())
	case from != "":
		if fresh("variable") {
			expr := s.ids(b, "")
			s.text[from] += fmt.Sprintf("variable %q {}\n", b.label)
			s.arguments[from] += fmt.Sprintf("  %s = %s\n", b.label, expr)
		}
		return "var." + b.label
	}
	if fresh("output") {
		s.text[b.module] += fmt.Sprintf("output %q { value = %s }\n", b.label, s.ids(b, b.module))
	}
	var outputs []string
	for i := range s.copies[b.module] {
		outputs = append(outputs, fmt.Sprintf(map[string]string{"m": "module.m[%d].%s", "n": `module.n["k%d"].%s`}[b.module], i, b.label))
	}
	return "flatten([" + strings.Join(outputs, ", ") + "])"
}
