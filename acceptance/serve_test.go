//go:build unix

package acceptance

import (
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/overlane/overlane/internal/server/pgtest"
)

type served struct {
	URL        string `json:"url"`
	AdminToken string `json:"admin_token"`
}

// serve runs `overlane serve`. The function returned stops it and gives its log.
func (u user) serve(args ...string) (s served, stop func() string) {
	u.t.Helper()
	var log bytes.Buffer
	cmd := u.command(append([]string{"serve", "--json", "--listen", "127.0.0.1:0"}, args...)...)
	cmd.Stderr = &log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stdout, err := cmd.StdoutPipe()
	check(u.t, err)
	check(u.t, cmd.Start())
	check(u.t, json.NewDecoder(stdout).Decode(&s))
	return s, func() string {
		check(u.t, cmd.Cancel())
		check(u.t, cmd.Wait())
		return log.String()
	}
}

func (u user) signedInTo(s served, token string) user {
	return u.with("OVERLANE_SERVER="+s.URL, "OVERLANE_TOKEN="+token)
}

func TestTheAdministratorsTokenIsShownOnceAndCanBeReplaced(t *testing.T) {
	u, _ := newUser(t)
	first, stop := u.serve()
	u.signedInTo(first, first.AdminToken).run(0, "project", "create")
	held := u.signedInTo(first, first.AdminToken).acquire(0, "a.go")
	log := stop()

	second, stop := u.serve()
	u.signedInTo(second, first.AdminToken).run(0, "whoami")
	log += stop()

	third, stop := u.serve("--reset-admin")
	u.signedInTo(third, first.AdminToken).run(4, "whoami")
	u.signedInTo(third, third.AdminToken).run(0, "claim", "renew", "--claim", string(held.ID))
	log += stop()
	if second.AdminToken != "" || strings.Contains(log, "ovl_") || !strings.Contains(log, `"msg":"serving"`) {
		t.Errorf("the second start showed %q, and the log is:\n%s", second.AdminToken, log)
	}
}

func TestServeWithTLS(t *testing.T) {
	u, _ := newUser(t)
	// httptest carries a certificate for 127.0.0.1.
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	check(t, err)
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	check(
		t,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
			0o600),
	)
	check(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))

	u = u.with("OVERLANE_DATABASE_URL="+pgtest.Database(t), "OVERLANE_ADMIN_TOKEN="+adminToken)
	u.run(2, "serve", "--listen", "127.0.0.1:0", "--tls-cert", keyFile, "--tls-key", keyFile)
	s, stop := u.serve("--tls-cert", certFile, "--tls-key", keyFile)
	defer stop()
	if out := u.signedInTo(s, adminToken).run(1, "whoami"); !strings.Contains(out.stderr, "certificate") {
		t.Errorf("an untrusted certificate gave %q", out.stderr)
	}
	u.signedInTo(s, adminToken).with("SSL_CERT_FILE="+certFile).run(0, "whoami")
}
