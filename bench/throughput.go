package main

import (
	"fmt"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/overlane/overlane/internal/local/client"
)

// measureAcquires times only the acquires. Each round's are released before the next.
func measureAcquires(l *lab) {
	const live = 10_000
	agents, peers := l.newProject(l.newServer(l.newDatabase()), fleetSize), l.newEtcd(fleetSize)
	l.fill(agents, live, newFile)
	l.fillEtcd(peers, live)
	for _, load := range []struct{ clients, acquires int }{{fleetSize, 3200}, {1, 400}} {
		l.compare(fmt.Sprintf("acquires, %d at a time, 10,000 live : etcd", load.clients), "/s", func() float64 {
			claims, rate := l.fill(agents[:load.clients], load.acquires, newFile)
			share(agents, len(claims), func(c client.Client, i int) error { return claims[i].release(l.ctx, c) })
			return rate
		}, func() float64 {
			leases, rate := l.fillEtcd(peers[:load.clients], load.acquires)
			share(peers, len(leases), func(c *etcd.Client, i int) error {
				_, err := c.Revoke(l.ctx, leases[i])
				return err
			})
			return rate
		})
	}
}

// measureGlobs gives each board a server and a database, so that the small one pays for nothing of the large.
func measureGlobs(l *lab) {
	small, large := l.newProject(l.newServer(l.newDatabase()), fleetSize), l.newProject(l.newServer(l.newDatabase()),
		fleetSize)
	l.fill(small, 10, fileOrGlob)
	live := 0
	for _, size := range []int{10_000, 100_000} {
		l.fill(large, size-live, fileOrGlob)
		live = size
		l.compare(fmt.Sprintf("files claimed and released, %d live with 5%% globs : 10", size), "/s",
			l.churn(large, newFile), l.churn(small, newFile))
		l.compare("the same when 5% of the requests are globs too", "/s", l.churn(large, fileOrGlob),
			l.churn(small, fileOrGlob))
	}
}
