package work

import (
	"context"
	"slices"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/checks"
	"github.com/overlane/overlane/internal/local/lander"
)

// checkLanding says whether the supervisor is to be a lander, and refuses if nobody would land its tasks.
func (s *supervisor) checkLanding(ctx context.Context) (lands bool, err error) {
	if s.Hold || !s.NoVerify && s.w.Repo.Setting(checks.VerifySetting) != "" {
		return !s.Hold, nil
	}
	// One that verifies nothing never stands by, since it would take over whenever the real one restarts.
	q, err := s.w.Client.Queue(ctx, api.QueueFilter{Base: s.base, Open: true})
	if lands = err == nil && q.On(s.base).Lander == nil; lands && !s.NoVerify {
		err = api.Fail(api.CodeInvalid, "no lander is alive, and there is no verify command to land by; set one, or "+
			"give --hold or --no-verify").Run("git config", checks.VerifySetting, "make test")
	}
	return lands, err
}

// land stands by while another lander leads.
func (s *supervisor) land(ctx context.Context) {
	o := lander.Options{
		Base:     s.base,
		Method:   s.Method,
		Jobs:     s.VerifyJobs,
		NoVerify: s.NoVerify,
		Push:     s.remote != "" && s.forge == nil,
	}
	if names := s.names(); s.NoVerify {
		o.Only = func(branch string) bool { return slices.Contains(names, branch) }
	}
	warn := func(_ api.LandResult, err error) {
		if err != nil {
			s.Warn("landing: " + err.Error())
		}
	}
	warn(api.LandResult{}, lander.Watch(ctx, s.w, o, warn))
}
