package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// After the second interrupt, a run waits noticeTime for its notice to be printed, and ends by quitTime whatever happens.
const (
	noticeTime = 500 * time.Millisecond
	quitTime   = 1500 * time.Millisecond
)

// watchSignals ends the returned context at the first interrupt, and the process at the second.
func (a *app) watchSignals() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	// With SIGPIPE caught, a closed pipe fails a write instead of killing an apply.
	// Ignoring it would be inherited by provisioners.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	interrupts, hangups := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(hangups, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-interrupts:
		case <-hangups:
		}
		asking := a.ui.asking.Load()
		cancel()
		if !asking {
			go a.ui.notice("Interrupt received. Waiting for the calls in flight, to save their results.\nInterrupt again to quit at once.")
		}
		<-interrupts
		a.quit()
	}()
	return ctx
}

// quit ends the process within quitTime. Anything here may stall, printing included, so it
// first says all that may be left. Plugins that are still running die with the process.
func (a *app) quit() {
	exit := func() { os.Exit(int(exitFailure)) }
	time.AfterFunc(quitTime, exit)
	// Without a writer's lock to release, the command has until quitTime to release a reader's and end by itself.
	tidy := sync.OnceFunc(func() {
		if a.abandon() {
			a.ui.notice("The state was saved and unlocked in time.")
			exit()
		}
	})
	time.AfterFunc(noticeTime, tidy)
	a.ui.notice("Interrupted again. The calls in flight have their outcome unknown: `plinth status` lists them. A provisioner's command may run on.\n" +
		"A backend may be left locked, and without the latest results. If so, the next run in this folder says what to do.")
	tidy()
}

// abandon reports whether it knows all that the run had locked to be uploaded and unlocked.
func (a *app) abandon() bool {
	if e := a.estate.Load(); e != nil {
		return e.Abandon()
	}
	s := a.opened.Load()
	return s != nil && s.Abandon()
}
