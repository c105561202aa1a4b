package layout

import (
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/sys"
)

// parses reads a file once for all the stacks that know it by one name.
type parses struct {
	files sync.Map // parseKey to func() (*hcl.File, hcl.Diagnostics)
}

// parseKey has the name as well as the path, because source ranges hold it.
type parseKey struct{ path, name string }

func (p *parses) get(env *sys.Env, name string) (*hcl.File, hcl.Diagnostics) {
	parse, _ := p.files.LoadOrStore(parseKey{env.Abs(name), name}, sync.OnceValues(func() (*hcl.File, hcl.Diagnostics) {
		return textfile.Found.ParseFile(env, name)
	}))
	return parse.(func() (*hcl.File, hcl.Diagnostics))()
}

// parse gives what could be read of a file, and no error. So one bad line does not hide a folder's backend and modules.
func (p *parses) parse(env *sys.Env, name string) (*hcl.File, hcl.Diagnostics) {
	file, _ := p.get(env, name)
	if file == nil || file.Body == nil {
		return &hcl.File{Body: hcl.EmptyBody()}, nil
	}
	return file, nil
}

// faults are the errors that parse kept back.
func (p *parses) faults(env *sys.Env, name string) hcl.Diagnostics {
	if _, diags := p.get(env, name); diags.HasErrors() {
		return diags
	}
	return nil
}
