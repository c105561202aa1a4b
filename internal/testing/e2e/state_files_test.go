//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestStateFiles compares which files each command leaves, what they hold, and which share a lineage.
func TestStateFiles(t *testing.T) {
	t.Parallel()
	commands := []string{
		"apply -auto-approve -state=s.tfstate",
		"apply -auto-approve -state=s.tfstate -state-out=same.tfstate",
		"taint -state=s.tfstate -state-out=same.tfstate terraform_data.a",
		"untaint -state=same.tfstate -backup=- terraform_data.a",
		"taint -state=s.tfstate -backup=named.tfstate terraform_data.b",
		"state mv -state=s.tfstate -state-out=new.tfstate terraform_data.b terraform_data.z",
		"state mv -state=same.tfstate -state-out=new.tfstate -backup=b1.tfstate -backup-out=b2.tfstate terraform_data.a terraform_data.y",
		"state mv -state=s.tfstate -state-out=new.tfstate terraform_data.none terraform_data.x",
		"state rm -state=same.tfstate -backup=- terraform_data.b",
		"state list -state=missing.tfstate",
	}
	var transcripts [][]string
	engines := []engine{plinth, tofu, terraform}
	for _, e := range engines {
		p := e.newProject(t)
		p.write("main.tf", []byte("resource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"b\" {}\n"))
		var transcript []string
		for _, command := range commands {
			code := p.run(strings.Fields(command)...).exitCode
			transcript = append(transcript, fmt.Sprint(code, stateFilesOf(t, p)))
		}
		transcripts = append(transcripts, transcript)
	}
	for i, command := range commands {
		for other := 1; other < len(engines); other++ {
			if got, want := transcripts[0][i], transcripts[other][i]; got != want {
				t.Errorf("after %s, plinth has\n%s\nand %s has\n%s", command, got, engines[other].name, want)
			}
		}
	}
}

var backupTime = regexp.MustCompile(`\.\d+\.backup$`)

func stateFilesOf(t *testing.T, p *project) (files []string) {
	paths, err := filepath.Glob(filepath.Join(p.dir, "*.tfstate*"))
	if err != nil {
		t.Fatal(err)
	}
	var lineages []string
	for _, path := range paths {
		var file struct {
			Lineage   string
			Resources []struct {
				Name      string
				Instances []struct{ Status string }
			}
		}
		name := filepath.Base(path)
		if err := json.Unmarshal([]byte(p.read(name)), &file); err != nil {
			t.Fatalf("%s wrote %s: %v", p.name, name, err)
		}
		if !slices.Contains(lineages, file.Lineage) {
			lineages = append(lineages, file.Lineage)
		}
		files = append(files, fmt.Sprint(backupTime.ReplaceAllString(name, ".TIME.backup"), " ", slices.Index(lineages, file.Lineage), file.Resources))
	}
	return files
}
