package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// etcdBinary builds the server that go.mod pins as a tool. Importing it would make every lint compile it.
func (l *lab) etcdBinary() string {
	cmd := exec.CommandContext(l.ctx, "go", "tool", "-n", "go.etcd.io/etcd/server/v3")
	cmd.Stderr = os.Stderr
	return strings.TrimSpace(string(must(cmd.Output())))
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// newEtcd starts one member with etcd's defaults, and returns n clients with a connection each.
func (l *lab) newEtcd(n int) []*etcd.Client {
	clientURL, peerURL := "http://"+freeAddress(), "http://"+freeAddress()
	cmd := exec.Command(l.etcdBinary(), "--data-dir", l.newDir(), "--log-level", "fatal", "--listen-client-urls",
		clientURL, "--advertise-client-urls", clientURL, "--listen-peer-urls", peerURL,
		"--initial-advertise-peer-urls", peerURL, "--initial-cluster", "default="+peerURL)
	l.background(cmd)
	starting, cancel := context.WithTimeout(l.ctx, 30*time.Second)
	defer cancel()
	clients := make([]*etcd.Client, n)
	for i := range clients {
		c := must(etcd.New(etcd.Config{Endpoints: []string{clientURL}, Logger: zap.NewNop()}))
		l.onClose(func() { _ = c.Close() })
		must(c.Get(starting, "ready"))
		clients[i] = c
	}
	return clients
}

// fillEtcd takes n keys as a lock service would, by a lease grant and a conditional put.
func (l *lab) fillEtcd(clients []*etcd.Client, n int) ([]etcd.LeaseID, float64) {
	leases := make([]etcd.LeaseID, n)
	rate := share(clients, n, func(c *etcd.Client, i int) error {
		lease, err := c.Grant(l.ctx, 30*60)
		if err != nil {
			return err
		}
		key := newPath()
		leases[i] = lease.ID
		put, err := c.Txn(l.ctx).If(etcd.Compare(etcd.CreateRevision(key), "=", 0)).
			Then(etcd.OpPut(key, "fleet/agent/task-12", etcd.WithLease(lease.ID))).Commit()
		if err == nil && !put.Succeeded {
			err = fmt.Errorf("etcd already has %s", key)
		}
		return err
	})
	return leases, rate
}
