// Package importlist reads rows of address or type, and id or ARN, from a CSV file, as spreadsheets save it.
package importlist

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
)

var (
	addressHeading = regexp.MustCompile(`(?i)^((resource|terraform)[ _-]?)?address$|^(to|resource)$`)
	idHeading      = regexp.MustCompile(`(?i)^((import|resource)[ _-]?)?id$`)
	typeHeading    = regexp.MustCompile(`(?i)^((resource|terraform)[ _-]?)?type$`)
	arnHeading     = regexp.MustCompile(`(?i)^(resource[ _-]?)?arn$`)
	isType         = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)+$`).MatchString
	isARN          = regexp.MustCompile(`^arn:[^:\s]+(:[^:\s]*){3}:\S+$`).MatchString
	// roundedNumber is what a spreadsheet makes of a long numeric id.
	roundedNumber = regexp.MustCompile(`^\d[.,]\d+E\+\d+$`)
)

// List is the good rows of a file.
type List struct {
	// Rows have no name in To if the file gives only a type, and no type either if it gives only an ARN.
	Rows []config.GivenImport
	// File holds the text with \n for every line end, to which the rows' and diagnostics' ranges point.
	File *hcl.File
}

// row is a record without its empty trailing cells.
type row struct {
	cells  []string
	source hcl.Range
}

// layout says which cells hold what. A column that the file lacks is -1.
type layout struct{ address, typeName, id, arn, width int }

// unheaded is the layout of a table with no header, whose first column is at.
func unheaded(at int) layout {
	return layout{address: at, typeName: -1, id: at + 1, arn: -1, width: at + 2}
}

// Parse reads every row of decoded text, and reports each bad one.
func Parse(filename string, text []byte) (List, hcl.Diagnostics) {
	if bytes.HasPrefix(text, []byte("PK\x03\x04")) {
		return List{}, diag.Error(nil, "Invalid import list", "%s is not text. If it is a workbook, save it as CSV.", filename)
	}
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	list := List{File: &hcl.File{Bytes: text}}
	if fault := textfile.CheckLines(text); fault != nil {
		return list, fault.Diagnostics(text, filename, hcl.InitialPos)
	}
	titles, rows, columns := findTable(split(filename, text))
	var diags hcl.Diagnostics
	for _, r := range titles {
		if slices.ContainsFunc(r.cells, isARN) {
			diags = append(diags, diag.Warning(&r.source, "Row taken for a title", "This stands above the table, so it is not imported. To import it, move it down.")...)
		}
	}
	first := map[addr.Instance]int{}
	for _, r := range rows {
		given, problem := columns.read(r)
		if line, repeated := first[given.To]; repeated && problem == "" && given.To.Name != "" {
			problem = given.To.String() + " is already on line " + strconv.Itoa(line) + "."
		}
		if problem != "" {
			diags = append(diags, diag.Error(&r.source, "Invalid import row", "%s", problem)...)
			continue
		}
		first[given.To], list.Rows = r.source.Start.Line, append(list.Rows, given)
	}
	if len(rows) == 0 {
		diags = diag.Error(nil, "Invalid import list", "%s has no rows of an address and an id, such as: aws_vpc.main,vpc-0a1b2c3d", filename)
	}
	return list, diags
}

// split uses the separator that gives the most rows with an address, or a header, in a cell
// of its own. Rows with only a type or an ARN decide a tie.
func split(filename string, text []byte) []row {
	var best []row
	bestScore := []int{-1}
	for _, separator := range []rune{',', ';', '\t'} {
		rows, score := splitBy(filename, text, separator), []int{0, 0}
		for _, r := range rows {
			switch {
			case r.isFullHeader() || len(r.cells) > 1 && r.hasAddress():
				score[0]++
			case r.isShortHeader() || len(r.cells) > 1 && r.hasTypeOrARN():
				score[1]++
			}
		}
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore = rows, score
		}
	}
	return best
}

func splitBy(filename string, text []byte, separator rune) []row {
	starts := []int{0}
	for line := range bytes.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	reader := csv.NewReader(bytes.NewReader(text))
	// Lazy quotes admit a.b["key"] as people type it.
	reader.Comma, reader.Comment, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, '#', -1, true, separator != '\t'
	var rows []row
	for {
		cells, err := reader.Read()
		if err != nil { // with lazy quotes, only at the end
			return rows
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) == 0 {
			continue
		}
		n, _ := reader.FieldPos(0)
		line := bytes.TrimSuffix(text[starts[n-1]:starts[n]], []byte("\n"))
		rows = append(rows, row{cells, hcl.Range{
			Filename: filename,
			Start:    hcl.Pos{Line: n, Column: 1, Byte: starts[n-1]},
			End:      hcl.Pos{Line: n, Column: utf8.RuneCount(line) + 1, Byte: starts[n-1] + len(line)},
		}})
	}
}

func isAddress(cell string) bool {
	at, err := addr.ParseInstance(cell)
	return err == nil && strings.Contains(at.Type, "_") // which a title such as imports.csv lacks
}

func (r row) hasAddress() bool { return slices.ContainsFunc(r.cells, isAddress) }

func (r row) hasTypeOrARN() bool { return slices.ContainsFunc(r.cells, isTypeOrARN) }

func isTypeOrARN(cell string) bool { return isType(cell) || isARN(cell) }

func (r row) asHeader() layout {
	at := func(heading *regexp.Regexp) int { return slices.IndexFunc(r.cells, heading.MatchString) }
	return layout{address: at(addressHeading), typeName: at(typeHeading), id: at(idHeading), arn: at(arnHeading), width: len(r.cells)}
}

// isFullHeader reports whether a row heads both addresses and ids.
func (r row) isFullHeader() bool {
	l := r.asHeader()
	return l.address >= 0 && l.id >= 0
}

// isShortHeader reports whether a row heads ARNs, or types and ids.
func (r row) isShortHeader() bool {
	l := r.asHeader()
	return l.arn >= 0 || l.typeName >= 0 && l.id >= 0
}

// findTable parts the title from the table, and drops the header. With no header, the table begins
// at the first row that has two cells or an address. Types and ARNs begin it only if nothing else does.
func findTable(rows []row) (titles, table []row, columns layout) {
	start := slices.IndexFunc(rows, func(r row) bool { return r.isFullHeader() || r.hasAddress() })
	if start >= 0 && rows[start].isFullHeader() {
		return rows[:start], slices.DeleteFunc(slices.Clone(rows[start:]), row.isFullHeader), rows[start].asHeader()
	}
	short := slices.IndexFunc(rows, row.isShortHeader)
	if short >= 0 && (start < 0 || short < start && rows[short].asHeader().address >= 0) {
		return rows[:short], slices.DeleteFunc(slices.Clone(rows[short:]), row.isShortHeader), rows[short].asHeader()
	}
	begins := isAddress
	if start < 0 {
		begins = isTypeOrARN
		start = slices.IndexFunc(rows, func(r row) bool { return len(r.cells) > 1 && r.hasTypeOrARN() || isARN(r.cells[0]) })
	}
	if start < 0 {
		return nil, rows, unheaded(0)
	}
	at := slices.IndexFunc(rows[start].cells, begins)
	if isARN(rows[start].cells[at]) {
		at = max(at-1, 0) // the cell before it is for a type or an address
	}
	start = slices.IndexFunc(rows[:start+1], func(r row) bool { return len(r.cells) > at+1 || r.source == rows[start].source })
	return rows[:start], slices.DeleteFunc(slices.Clone(rows[start:]), row.isFullHeader), unheaded(at)
}

// pick returns a row's address or else its type, and its id or else its ARN.
func (l layout) pick(r row) (target, id string) {
	cell := func(i int) string {
		if i >= 0 && i < len(r.cells) {
			return r.cells[i]
		}
		return ""
	}
	target, id = cmp.Or(cell(l.address), cell(l.typeName)), cmp.Or(cell(l.id), cell(l.arn))
	switch {
	case id == "" && isARN(target):
		return "", target
	case cell(l.address) == "" && !isType(target) && isARN(cell(l.arn)):
		return "", cell(l.arn) // an inventory has its own words for types, such as ec2:vpc
	}
	return target, id
}

func (l layout) read(r row) (given config.GivenImport, problem string) {
	target, id := l.pick(r)
	to, err := addr.ParseInstance(target)
	if isType(target) || target == "" {
		to, err = addr.Instance{Resource: addr.Resource{Type: target}}, nil
	}
	given = config.GivenImport{To: to, ID: id, Range: r.source}
	switch {
	case target == "" && !isARN(id):
		return given, "The address is missing. Give one or a resource type, or else an ARN as the id."
	case !utf8.ValidString(target) || !utf8.ValidString(given.ID):
		return given, `The row is not UTF-8, and may be Latin-1 or Windows-1252. Save the file as "CSV UTF-8".`
	case strings.ContainsAny(target, "“”‘’") && err != nil:
		return given, `The address has curly quotes. Write its key in straight ones, as in TYPE.NAME["key"].`
	case err != nil:
		return given, fmt.Sprintf(`%.200q is not a resource type or the address of an instance, such as TYPE.NAME or module.NAME.TYPE.NAME["key"].`, target)
	case to.Mode != addr.Managed:
		return given, "Only a managed resource can be imported."
	case given.ID == "":
		return given, "The id is missing."
	case strings.HasPrefix(given.ID, "“"):
		return given, "The id is in curly quotes. Remove them, or write straight ones."
	case len(r.cells) > l.width:
		return given, "The row has more cells than expected. If the id holds the separator, put it in double quotes; other columns need a header."
	case strings.Contains(given.ID, "\n"):
		return given, "The id runs over several lines. Is a closing quote missing?"
	case roundedNumber.MatchString(given.ID):
		return given, "A spreadsheet has rounded the id to " + given.ID + ". Format the column as text, and enter the id again."
	}
	return given, ""
}
