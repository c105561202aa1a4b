package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// detail is how much of an entry is shown.
type detail uint8

const (
	omitted detail = iota
	brief          // the least that is of use
	clipped        // of bounded size
	complete
)

// item is an entry of a section. Each of its texts is whole Markdown, so any choice among them is valid.
type item struct {
	texts [complete + 1]string
	// count is how many of its section's things it stands for.
	count int
	shown detail
}

// section is a list of a comment, or some rows of its table.
type section struct {
	// noun is what the section counts. title is "" unless it is collapsed. lead stands before the first item.
	noun, title, lead string
	items             []item
	total             int
	// begun means that an item is shown.
	begun bool
}

// add takes an item's texts from the shortest to the complete one. The first must be of bounded size.
func (s *section) add(count int, texts ...string) {
	it := item{count: count}
	it.texts[brief], it.texts[complete] = texts[0], texts[len(texts)-1]
	it.texts[clipped] = it.texts[brief]
	if len(texts) > 2 {
		it.texts[clipped] = texts[1]
	}
	s.items = append(s.items, it)
	s.total += count
}

// frame is what stands around the items. It has none of the user's text.
func (s *section) frame() (opening, closing string) {
	if s.title == "" {
		return s.lead, ""
	}
	return "\n<details><summary>" + s.title + " (" + strconv.Itoa(s.total) + ")</summary>\n\n" + s.lead, "\n</details>\n"
}

func (s *section) write(b *strings.Builder) {
	if !s.begun {
		return
	}
	opening, closing := s.frame()
	b.WriteString(opening)
	for i := range s.items {
		b.WriteString(s.items[i].texts[s.items[i].shown])
	}
	b.WriteString(closing)
}

// raise shows items at level, in order, and returns the bytes that took and whether all fitted in room.
// Only a complete text can be of any size, so only such a one is passed over for those after it.
func (s *section) raise(level detail, room int) (used int, all bool) {
	all = true
	for i := range s.items {
		it := &s.items[i]
		if it.shown >= level || it.shown < level-1 {
			continue
		}
		cost := len(it.texts[level]) - len(it.texts[it.shown])
		if !s.begun {
			opening, closing := s.frame()
			cost += len(opening) + len(closing)
		}
		if used+cost <= room {
			used, it.shown, s.begun = used+cost, level, true
			continue
		}
		all = false
		if level != complete {
			break
		}
	}
	return used, all
}

// claim is a turn at the room that is left.
type claim struct {
	*section
	level detail
	// share, if not 0, limits the claim to that fraction of the room, so that a flood of one thing leaves space for the rest.
	share int
}

// claims is in order of risk. A section that has none is shown only when everything fits.
//
// Every destructive change is named before any harmless one. The parts of the table
// claim in their order and without a share, so that none is shown without its head.
func (c *comment) claims() []claim {
	return []claim{
		{c.errors, brief, 4}, {c.errors, clipped, 2}, {c.removed, brief, 8}, {c.rules, brief, 8}, {c.rules, clipped, 8},
		{c.unknownRows, brief, 0}, {c.lossRows, brief, 0}, {c.lossNames, brief, 0},
		{c.unknownRows, clipped, 4}, {c.lossRows, clipped, 2},
		{c.stackRows, brief, 8}, {c.checks, brief, 4}, {c.renames, brief, 4}, {c.moves, brief, 8}, {c.moves, clipped, 8}, {c.moves, complete, 4}, {c.unbound, brief, 8},
		{c.otherRows, brief, 0}, {c.otherRows, clipped, 2}, {c.checks, clipped, 4}, {c.dropped, brief, 4},
		{c.causes, brief, 4}, {c.lossDiffs, brief, 2}, {c.moreRows, brief, 2}, {c.warnings, brief, 8},
		{c.errors, brief, 0}, {c.errors, clipped, 0}, {c.removed, brief, 0}, {c.rules, brief, 0}, {c.rules, clipped, 0},
		{c.unknownRows, clipped, 0}, {c.lossRows, clipped, 0}, {c.otherRows, clipped, 0},
		{c.stackRows, brief, 0}, {c.checks, brief, 0}, {c.renames, brief, 0}, {c.moves, brief, 0}, {c.unbound, brief, 0},
		{c.moreRows, brief, 0}, {c.lossDiffs, brief, 0}, {c.moreRows, clipped, 0},
		{c.causes, brief, 0}, {c.dropped, brief, 0}, {c.otherDiffs, brief, 0},
		{c.warnings, brief, 0}, {c.warnings, clipped, 0},
	}
}

// fit chooses how much of each item to show, beside fixed bytes that are always shown.
func (c *comment) fit(maxSize, fixed int) error {
	whole := fixed
	for _, s := range c.sections {
		if opening, closing := s.frame(); len(s.items) > 0 {
			whole += len(opening) + len(closing)
		}
		for i := range s.items {
			whole += len(s.items[i].texts[complete])
		}
	}
	least := fixed + len(c.leftOut(true))
	switch {
	case whole <= maxSize:
		for _, s := range c.sections {
			for level := brief; level <= complete; level++ {
				s.raise(level, math.MaxInt)
			}
		}
	case least > maxSize:
		return fmt.Errorf("a size of %d is too small for this plan's counts, which need %d", maxSize, min(least, whole))
	default:
		c.ration(maxSize - least)
	}
	return nil
}

func (c *comment) ration(room int) {
	for _, turn := range c.claims() {
		used, all := turn.raise(turn.level, room/max(turn.share, 1))
		if room -= used; !all && turn.share == 0 {
			return
		}
	}
	for _, s := range c.sections {
		for level := clipped; level <= complete; level++ {
			used, _ := s.raise(level, room)
			room -= used
		}
	}
}

// leftOut accounts for what is not shown. With worst, it is as long as it could be.
func (c *comment) leftOut(worst bool) string {
	var absent, shortened []string
	for _, s := range c.sections {
		gone, cut := 0, 0
		for i := range s.items {
			switch it := &s.items[i]; {
			case worst:
				gone, cut = s.total, s.total
			case it.shown == omitted:
				gone += it.count
			case it.texts[it.shown] != it.texts[complete]:
				cut += it.count
			}
		}
		if gone > 0 {
			absent = append(absent, counted(gone, s.noun))
		}
		if cut > 0 {
			shortened = append(shortened, counted(cut, s.noun))
		}
	}
	text := ""
	if len(absent) > 0 {
		text += "**Left out to fit:** " + strings.Join(absent, ", ") + ". "
	}
	if len(shortened) > 0 {
		text += "**Shortened:** " + strings.Join(shortened, ", ") + ". "
	}
	if text == "" {
		return ""
	}
	return "\n" + text + "`plinth show PLAN` has the rest.\n"
}
