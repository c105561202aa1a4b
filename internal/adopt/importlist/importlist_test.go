package importlist

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

const plain = "address,id\na_b.c,é-1\n\"module.m[0].a_b.d[\"\"k\"\"]\",\"3,1;9\"\n"

var spellings = map[string]string{
	"plain":              plain,
	"CRLF":               strings.ReplaceAll(plain, "\n", "\r\n"),
	"CR":                 strings.ReplaceAll(plain, "\n", "\r"),
	"no final newline":   strings.TrimSpace(plain),
	"Latin-1 title":      "Import\xe9s\n=======\n" + plain,
	"semicolons":         "sep=;\nAddress;ID\na_b.c;é-1\nmodule.m[0].a_b.d[\"k\"];\"3,1;9\"\n",
	"tabs":               "ADDRESS\tId\na_b.c\té-1\nmodule.m[0].a_b.d[\"k\"]\t3,1;9\n",
	"no header":          strings.TrimPrefix(plain, "address,id\n"),
	"title":              "Imports, December,\n,\n" + plain,
	"title, no header":   "imports.csv,\n\n" + strings.TrimPrefix(plain, "address,id\n"),
	"empty rows":         strings.ReplaceAll(plain, "\n", "\n,\n\n"),
	"spaces, comment":    "# from the console\n address , id \n a_b.c ,\u00a0é-1 \nmodule.m[0].a_b.d[\"k\"], \"3,1;9\"\n",
	"other columns":      "owner,Import ID,Resource Address,notes\nx,é-1,a_b.c\n,\"3,1;9\",module.m[0].a_b.d[\"k\"],y\n",
	"empty first column": ",a_b.c,é-1,\n,module.m[0].a_b.d[\"k\"],\"3,1;9\",\n",
}

func TestSpellingsReadAlike(t *testing.T) {
	want := []string{"a_b.c=é-1", `module.m[0].a_b.d["k"]=3,1;9`}
	for name, text := range spellings {
		list, diags := Parse("ids.csv", []byte(text))
		var got []string
		for _, row := range list.Rows {
			got = append(got, row.To.String()+"="+row.ID)
		}
		if diff := cmp.Diff(want, got); diff != "" || len(diags) > 0 {
			t.Errorf("%s: %v\n%s", name, diags, diff)
		}
	}
}

func TestRowsNeedNoAddress(t *testing.T) {
	const arn = "arn:aws:s3:::logs"
	for text, want := range map[string]string{
		"a_b,1\na_b,2\n" + arn:                                 "a_b.=1 a_b.=2 .=" + arn,
		"my_list\n" + arn + "\na_b.c,1\n," + arn:               "warning a_b.c=1 .=" + arn,
		"my_list\n" + arn + "\na_b;1\n":                        "a_b.=1 .=" + arn,
		"Objects\nType\tID\na_b\t1,2\n":                        "a_b.=1,2",
		"ARN\n" + arn:                                          ".=" + arn,
		"Identifier,Resource type,ARN\nlogs,s3:bucket," + arn:  ".=" + arn,
		"address,arn\na_b.c," + arn:                            "a_b.c=" + arn,
		"type,address,id,arn\nx_y,a_b.c,1," + arn + "\na_b,,2": "a_b.c=1 a_b.=2",
		"type,id\naddress,id\na_b.c,1":                         "a_b.c=1",
		"ARN\na_b.c,1":                                         "a_b.c=1",
	} {
		list, diags := Parse("ids.csv", []byte(text))
		var got []string
		if len(diags) > 0 {
			got = append(got, "warning")
		}
		for _, row := range list.Rows {
			got = append(got, row.To.Type+"."+row.To.Name+"="+row.ID)
		}
		wanted := strings.Fields(want)
		slices.Sort(got)
		slices.Sort(wanted)
		if diags.HasErrors() || !slices.Equal(got, wanted) {
			t.Errorf("%q: got %q, want %q: %v", text, got, wanted, diags)
		}
	}
}

func TestEveryBadRowIsReportedByLine(t *testing.T) {
	list, diags := Parse("ids.csv", []byte(strings.Join([]string{
		"typo,first", "a_b.good,1", "", "a_b.c", ",2", "data.a_b.c,3", "a_b.good,4", "a_b.d,3,1,9", "a_b.e,1.23457E+11", "a_b.f[“k”],5", "a_b.i,“7”", "a_b.j,\xe9", "a_b.g,\"open", "a_b.h,6",
	}, "\n")))
	want := []string{
		`1: "typo" is not`, "4: The id is missing", "5: The address is missing", "6: Only a managed", "7: a_b.good is already on line 2",
		"8: The row has more cells", "9: A spreadsheet has rounded", "10: The address has curly", "11: The id is in curly",
		"12: The row is not UTF-8", "13: The id runs over",
	}
	if len(diags) != len(want) || len(list.Rows) != 1 {
		t.Fatalf("%d good rows, and %d diagnostics: %v", len(list.Rows), len(diags), diags)
	}
	for i, d := range diags {
		if got := fmt.Sprintf("%d: %s", d.Subject.Start.Line, d.Detail); !strings.HasPrefix(got, want[i]) {
			t.Errorf("got %q, want %q...", got, want[i])
		}
	}
}

var unusable = map[string]string{
	"":                          "has no rows",
	"address,id\n":              "has no rows",
	"PK\x03\x04xl":              "save it as CSV",
	"a\x00_\x00b\x00":           "ids.csv:1: there is a zero byte",
	"\n<<<<<<< HEAD\na_b.c,1\n": "ids.csv:2,1-2: Unresolved merge conflict",
}

func TestFilesWithoutRowsAreRefused(t *testing.T) {
	for text, want := range unusable {
		if _, diags := Parse("ids.csv", []byte(text)); !diags.HasErrors() || !strings.Contains(diags.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, diags, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range spellings {
		f.Add([]byte(text))
	}
	for text := range unusable {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		list, diags := Parse("ids.csv", data)
		if len(list.Rows) == 0 && !diags.HasErrors() {
			t.Error("neither rows nor an error")
		}
		for _, row := range list.Rows {
			if row.ID == "" || !utf8.ValidString(row.ID) || !row.Range.CanSliceBytes(list.File.Bytes) {
				t.Errorf("bad row %+v", row)
			}
		}
	})
}
