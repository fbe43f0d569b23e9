//go:build unix

package acceptance

import (
	"context"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/web/headless"
)

func TestAnOpenTabOutlivesARestartOfTheLocalServer(t *testing.T) {
	u, _ := newUser(t)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	browser, stop, err := headless.Start(ctx)
	check(t, err)
	defer stop()
	link := decode[api.SignInLink](t, u.run(0, "ui", "--json"))
	check(t, chromedp.Do(browser, chromedp.Navigate(link.URL), chromedp.WaitVisible(chromedp.CSS("#connection.live"))))

	u.run(0, "server", "stop")
	check(t, chromedp.Do(browser, chromedp.WaitVisible(chromedp.CSS("#connection.lost"))))
	held := u.acquire(0, "a.go")
	check(t, chromedp.Do(browser, chromedp.WaitVisible(chromedp.CSS("#"+string(held.ID)))))
}
