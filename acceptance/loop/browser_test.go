package loop

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/overlane/overlane/internal/server/web/headless"
)

func TestABrowserFollowsABranchThatIsNotPushedAndAPushThatIsRefused(t *testing.T) {
	t.Parallel()
	server, _ := serve(t, pgtest.Database(t), "127.0.0.1:0")
	w := newWorld(t, server, 1)
	land := startTeam(w)
	w.main.write("../origin.git/hooks/update", "#!/bin/sh\n[ $1 != refs/heads/main ] || ! echo main is frozen\n")
	ann := w.clone("ann")
	ann.must("git switch -q -c feature && overlane claim acquire a.txt")
	ann.write("a.txt", "a\n")
	ann.commit("a")
	ann.must("overlane claim release --done")

	browser, stop, err := headless.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	tab, cancel := context.WithTimeout(browser, 2*time.Minute)
	defer cancel()
	if err := chromedp.Do(tab, chromedp.Navigate(ask[api.SignInLink](w.main, "overlane ui", 0).URL),
		chromedp.Navigate(server+"/projects/project-1/landing")); err != nil {
		t.Fatal(err)
	}
	sees := func(id, phrase string) {
		t.Helper()
		for last := ""; !strings.Contains(last, phrase); time.Sleep(100 * time.Millisecond) {
			now, err := chromedp.Run(
				tab,
				chromedp.Evaluate[string](fmt.Sprintf(`document.getElementById(%q)?.innerText ?? ""`, id)),
			)
			if err != nil {
				t.Fatalf("#%s never says %q (%v): %s", id, phrase, err, last)
			}
			last = now
		}
	}
	sees("lander", "No lander is alive")
	sees("stuck", "It has commits that are not pushed")
	sees("stuck", "git push origin feature")

	lander := w.main.command("exec env " + land + " --watch")
	if err := lander.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = lander.Process.Signal(syscall.SIGTERM) // It may have ended, which the page has then shown.
		_ = lander.Wait()
	}()
	sees("lander", "The lander is alive")
	ann.must("git push -q -u origin feature && overlane status")
	sees("lander", "The lander is blocked")
	sees("lander", "main is frozen")
	sees("way", "feature")
	sees("landed", "Nothing has landed")

	w.main.must("rm ../origin.git/hooks/update")
	sees("landed", "after admin/")
	sees("lander", "The lander is alive")
	sees("base", "main is passing")
}
