// Screenshot photographs the web app on a throw-away server with sample claims.
//
//	go run ./tools/screenshot            # docs/images/landing.png
//	go run ./tools/screenshot -all DIR   # every page: light and dark, wide and narrow, empty to crowded
//
// It needs PostgreSQL and Chromium, as the tests do.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/overlane/overlane/internal/server/service"
	"github.com/overlane/overlane/internal/server/store"
	"github.com/overlane/overlane/internal/server/web"
	"github.com/overlane/overlane/internal/server/web/headless"
)

type job struct{ out, all string }

func main() {
	var j job
	flag.StringVar(&j.out, "out", "docs/images/landing.png", "where to write the Landing page")
	flag.StringVar(&j.all, "all", "", "write every page to this `directory` instead")
	flag.Parse()
	os.Exit(pgtest.Main(j))
}

// Run is the job as pgtest runs it, which removes the database afterwards.
func (j job) Run() int {
	if err := j.run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		return 1
	}
	return 0
}

func (j job) run(ctx context.Context) error {
	database, _, err := pgtest.NewDatabase(ctx)
	if err != nil {
		return err
	}
	db, err := store.Open(ctx, database)
	if err != nil {
		return err
	}
	defer db.Close()
	s := &sample{ctx: ctx, database: database, service: service.New(db, service.Options{Log: slog.Default()})}
	defer s.service.Close()
	site := httptest.NewServer(web.New(web.Options{Service: s.service, Log: slog.Default()}))
	defer site.Close()
	browser, stop, err := headless.Start(ctx)
	if err != nil {
		return err
	}
	defer stop()

	s.install()
	l := s.busyQueue()
	link, err := s.service.Accounts.CreateLink(ctx, s.admin)
	s.note(err)
	if s.err != nil {
		return s.err
	}
	if j.all == "" {
		return shoot(browser, site.URL+"/sign-in/"+link.Secret, look{"light", 1200, 1010, true}, j.out,
			chromedp.Navigate(site.URL+"/projects/"+url.PathEscape(s.admin.Project)+"/landing"))
	}
	return shootAll(browser, l, site.URL, link, j.all)
}

// look is a colour scheme and a window.
type look struct {
	scheme        string
	width, height int64
	// cropped leaves out what is below the window.
	cropped bool
}

// shoot photographs a page after any steps on it.
func shoot(
	browser context.Context, address string, l look, file string, steps ...chromedp.Action[chromedp.Void],
) error {
	browser, cancel := context.WithTimeout(browser, time.Minute)
	defer cancel()
	_, err := chromedp.Call(browser, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.scheme}},
	})
	if err != nil {
		return err
	}
	if err := chromedp.Do(browser, chromedp.EmulateViewport(l.width, l.height),
		chromedp.Navigate(address), chromedp.Steps(steps...)); err != nil {
		return err
	}
	const lossless = 100
	capture := chromedp.FullScreenshot(lossless)
	if l.cropped {
		capture = chromedp.CaptureScreenshot()
	}
	png, err := chromedp.Run(browser, capture)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, png, 0o644)
}

func shootAll(browser context.Context, queue *lander, site string, link auth.Session, dir string) error {
	s := queue.sample
	everyLook := func(name, path string, steps ...chromedp.Action[chromedp.Void]) {
		for _, l := range []look{
			{"light", 1200, 700, false}, {"dark", 1200, 700, false}, {"light", 390, 800, false}, {"dark", 390, 800, false},
		} {
			s.note(shoot(browser, site+path, l,
				filepath.Join(dir, fmt.Sprintf("%s-%s-%d.png", name, l.scheme, l.width)), steps...))
		}
	}
	project := func() string { return "/projects/" + url.PathEscape(s.admin.Project) }
	everyTab := func(name string) {
		for _, tab := range []string{"claims", "conflicts", "landing", "rules", "activity", "settings"} {
			everyLook(name+"-"+tab, project()+"/"+tab)
		}
	}
	everyLook("sign-in", "/sign-in")
	s.note(chromedp.Do(browser, chromedp.Navigate(site+"/sign-in/"+link.Secret)))
	for name, path := range map[string]string{
		"landing": "/landing", "history": "/landing/history", "activity": "/activity", "run": "/runs/4",
		"search": "/runs/4?q=cart", "failed": "/branch?name=chore/rename-cart", "landed": "/branch?name=chore/node-22",
	} {
		queue.wait(time.Second)
		everyLook("queue-"+name, project()+path)
	}
	queue.wait(time.Second)
	everyLook("queue-hold", project()+"/branch?name=feat/yen", chromedp.Click(chromedp.CSS(`[popovertarget^="hold:"]`)))
	s.smallTeam()
	everyTab("small")
	held, err := s.service.Claims.List(s.ctx, s.admin, api.ClaimFilter{})
	s.note(err)
	if s.err != nil {
		return s.err
	}
	everyLook("claim", project()+"/claims/"+string(held.Claims[0].ID))
	everyLook("break", project()+"/claims/"+string(held.Claims[0].ID)+"/break")
	everyLook("waiting", project()+"/claims?state=queued")
	everyLook("pair", project()+"/conflicts/pair?a=feat/proration&b=fix/tax-rounding")
	everyLook("backport", project()+"/conflicts?base=release/2")
	everyLook("output", project()+"/landing", chromedp.Click(chromedp.CSS(".output summary")))
	then := time.Now().UTC().Add(10 * time.Minute).Format("2006-01-02T15:04")
	everyLook("then", project()+"/activity?path=package-lock.json&at="+then)
	everyLook("lookup", project()+"/rules?path=db/migrations/0042.sql")
	everyLook("bad-filter", project()+"/claims?path=../x")
	everyLook("problem", project()+"/claims/clm_none")
	everyLook("confirm", project()+"/settings", chromedp.Click(chromedp.CSS(`[popovertarget="module-0"]`)))
	everyLook("revoke", project()+"/settings/revoke?principal="+url.QueryEscape(held.Claims[0].Holder.Principal))
	everyLook("edit-module", project()+"/settings?edit=billing")
	everyLook("edit-rule", project()+"/rules?edit=db/migrations")
	everyLook("bad-form", project()+"/rules", chromedp.SendKeys(chromedp.CSS("#rule-lease"), "soon\r"),
		chromedp.WaitVisible(chromedp.CSS(".problem")))
	everyLook("token", project()+"/settings", chromedp.SendKeys(chromedp.CSS("#token-principal"), "docs\r"),
		chromedp.WaitVisible(chromedp.CSS("#secret")))
	s.create("github.com/acme/empty")
	everyTab("empty")
	s.crowd()
	everyTab("crowd")
	everyLook("projects", "/")
	return s.err
}
