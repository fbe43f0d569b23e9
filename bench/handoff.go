package main

import (
	"fmt"
	"sync"
	"time"

	"go.etcd.io/etcd/client/v3/concurrency"
	"golang.org/x/sync/errgroup"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
)

// A locker waits for its turn, and returns how to end it.
type locker func() (unlock func() error, err error)

// passAlong has the first locker take the lock and the others queue for it. It returns the
// median time from the start of a release to the next holder's wait returning.
func passAlong(lockers []locker) float64 {
	const (
		timeToQueue = 300 * time.Millisecond
		// Each holder pauses, so that the last release has ended before it starts its own.
		timeHeld = 3 * time.Millisecond
	)
	var (
		mu       sync.Mutex
		released time.Time
		delays   []float64
		group    errgroup.Group
	)
	release := func(unlock func() error) error {
		mu.Lock()
		released = time.Now()
		mu.Unlock()
		return unlock()
	}
	first := must(lockers[0]())
	for _, lock := range lockers[1:] {
		group.Go(func() error {
			unlock, err := lock()
			if err != nil {
				return err
			}
			mu.Lock()
			delays = append(delays, milliseconds(time.Since(released)))
			mu.Unlock()
			time.Sleep(timeHeld)
			return release(unlock)
		})
	}
	time.Sleep(timeToQueue)
	check(release(first))
	check(group.Wait())
	return median(delays)
}

// locker sends the two requests of `claim acquire --wait`, and releases through another client.
func (l *lab) locker(waiter, releaser client.Client, path string) locker {
	return func() (func() error, error) {
		r := requestFor(api.ScopeFile, path)
		result, err := waiter.Acquire(l.ctx, r)
		for err == nil && result.Claim.State == api.StateQueued {
			result, err = waiter.Show(l.ctx, result.Claim.ID, api.MaxWait)
		}
		if err == nil && result.Claim.State != api.StateActive {
			err = fmt.Errorf("%s is %s after its wait", result.Claim.ID, result.Claim.State)
		}
		return func() error { return held{result.Claim.ID, r.Secret}.release(l.ctx, releaser) }, err
	}
}

func measureHandoff(l *lab) {
	database := l.newDatabase()
	agents := l.newProject(l.newServer(database), 1+fleetSize)
	elsewhere := through(l.newServer(database), agents)
	var oneServer, twoServers, mutexes []locker
	for i, peer := range l.newEtcd(1 + fleetSize) {
		oneServer = append(oneServer, l.locker(agents[i], agents[i], "go.mod"))
		twoServers = append(twoServers, l.locker(agents[i], elsewhere[i], "go.mod"))
		session := must(concurrency.NewSession(peer))
		l.onClose(session.Orphan)
		mutexes = append(mutexes, func() (func() error, error) {
			mutex := concurrency.NewMutex(session, "go.mod")
			return func() error { return mutex.Unlock(l.ctx) }, mutex.Lock(l.ctx)
		})
	}
	passing := func(lockers []locker) func() float64 { return func() float64 { return passAlong(lockers) } }
	l.compare("release to the next holder, 64 waiters : etcd's mutex", "ms", passing(oneServer), passing(mutexes))
	l.compare("the same with each release through a second server", "ms", passing(twoServers), passing(mutexes))
}
