package discover

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/object/conform"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/internal/value/marks"
)

const (
	// mostProviders is how many configurations list at once. Each is a process, and a large one takes up to 450 MiB.
	mostProviders = 4
	progressEvery = 5 * time.Second
)

// Progress is how far a stack's listings have come. A type counts once for each provider configuration.
type Progress struct {
	Stack              string
	Done, Total, Found int
	// Waiting names, in order, the types that have not ended.
	Waiting []string
}

// run is the listings of one stack.
type run struct {
	*Search
	ctx  context.Context
	site *site
	// slots has an element for each call in flight. Nothing waits for another listing while it holds one.
	slots chan struct{}
	found atomic.Int64

	// mu guards waiting, which counts by type the wanted listings that have not ended.
	mu      sync.Mutex
	waiting map[string]int
}

func (s *Search) list(ctx context.Context, st *site) {
	sources := st.sources()
	s.sources = append(s.sources, sources...)
	if st.walk.Failed() {
		return
	}
	r := &run{Search: s, ctx: st.Config.Tree.Env.Attach(ctx), site: st, slots: make(chan struct{}, st.Parallelism), waiting: map[string]int{}}
	total := 0
	for _, from := range sources {
		for _, name := range from.wanted {
			r.waiting[name]++
			total++
		}
	}
	defer r.showProgress(total)()
	var group errgroup.Group
	group.SetLimit(mostProviders)
	for _, from := range sources {
		group.Go(func() error {
			r.ask(from, len(sources) > mostProviders)
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// ask runs a source's listings. With suspend, it then ends the plugin's process.
func (r *run) ask(from *source, suspend bool) {
	if len(from.wanted) == 0 || r.ctx.Err() != nil {
		return
	}
	from.problem = r.connect(from)
	var group sync.WaitGroup
	for _, name := range from.wanted {
		group.Go(func() {
			if from.problem == nil {
				r.listing(from, listingKey{typeName: name}).related()
			}
			r.ended(name)
		})
	}
	group.Wait()
	if provider := r.site.Pool.Configured(from.at); suspend && provider != nil {
		if suspender, can := native.As[native.Suspender](provider); can {
			suspender.Suspend()()
		}
	}
}

func (r *run) connect(from *source) *problem {
	const notKnown = " is not known. It needs an object that is not in state yet, or a sensitive variable that has no value."
	walk := r.site.walk
	switch {
	case from.keysUnknown:
		return &problem{status: NotAsked, message: "Its for_each" + notKnown}
	case walk.SettingsUnknown(from.at): // most providers would take the setting for unset, and look in the wrong place
		return &problem{status: NotAsked, message: "One of its settings" + notKnown}
	}
	connection, diags := walk.Connect(from.at, addr.Instance{})
	if p := problemOf("", diags); p != nil {
		return p
	}
	settings := walk.Settings(from.at)
	from.settings = marks.Apply(settings, marks.Sensitive, conform.Secrets(from.catalog.Config, settings))
	from.lister, _ = native.As[lists.Lister](connection.Provider) // as its unconfigured twin is
	return nil
}

// listing returns a source's listing, which starts when something first waits for it.
func (r *run) listing(from *source, key listingKey) *listing {
	from.mu.Lock()
	defer from.mu.Unlock()
	if l := from.listings[key]; l != nil {
		return l
	}
	l := &listing{from: from, name: key.typeName, facts: known.Of(key.typeName), schema: from.schemaOf(key.typeName)}
	_, l.wanted = slices.BinarySearch(from.wanted, l.name)
	l.wanted = l.wanted && key.owner == nil
	l.fetched = sync.OnceFunc(func() {
		r.fetch(l, key.owner)
		l.fetchProblem = l.problem
	})
	l.related = sync.OnceFunc(func() { r.relate(l) })
	from.listings[key] = l
	return l
}

// canList reports whether a type can be listed for another's sake, even if the ignore file leaves it out.
func (r *run) canList(from *source, typeName string) bool {
	unignored := Search{opts: Options{Types: r.opts.Types}}
	return unignored.whyUnlisted(from, typeName, nil) == ""
}

func (r *run) ended(typeName string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting[typeName]--
	if r.waiting[typeName] == 0 {
		delete(r.waiting, typeName)
	}
}

func (r *run) progress(total int) Progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := Progress{Stack: r.site.stack, Done: total, Total: total, Found: int(r.found.Load()), Waiting: slices.Sorted(maps.Keys(r.waiting))}
	for _, n := range r.waiting {
		p.Done -= n
	}
	return p
}

func (r *run) showProgress(total int) (stop func()) {
	if r.opts.Progress == nil || total == 0 {
		return func() {}
	}
	r.opts.Progress(r.progress(total))
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(progressEvery); ; {
			select {
			case <-ticks:
				r.opts.Progress(r.progress(total))
			case done <- struct{}{}:
				return
			}
		}
	}()
	return func() { <-done }
}
