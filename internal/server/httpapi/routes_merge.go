package httpapi

import (
	"context"

	"github.com/overlane/overlane/api"
)

type voidInput struct {
	InProject
	Check int64 `path:"check"`
}

type branchesInput struct {
	InProject
	api.BranchFilter
}

type readinessInput struct {
	InProject
	Branch string `query:"branch" required:"true"`
}

func (s *Server) addMergeRoutes() {
	route(s, "GET "+projectPath+"/branches", "list-branches", "List the base and the branches that claims keep open",
		func(ctx context.Context, in *branchesInput) (api.Branches, error) {
			known, err := s.Service.Merges.Branches(ctx, in.access(ctx), in.BranchFilter)
			// Every client that knows the queue asks for the open branches alone.
			if err != nil || in.Open {
				return known, err
			}
			return s.Service.Queue.ForOlderClients(ctx, in.access(ctx), known)
		})
	withBody(s, "POST", "/branches/report", "report-branches", "Report the base's tip, moved heads and landings",
		s.Service.Merges.Report, largeBody)
	withBody(s, "POST", "/record/lookup", "look-up-record", "Find whose work some commits hold, and what has landed",
		s.Service.Merges.Record)
	withBody(s, "POST", "/branches/open", "open-branch", "Open a branch that need not have a claim",
		s.Service.Merges.OpenBranch)
	withBody(s, "POST", "/branches/lookup", "look-up-branches", "Find the former branches that had some heads",
		s.Service.Merges.FormerBranches)
	withBody(s, "POST", "/branches/close", "close-branch", "Stop ended claims from keeping a branch open",
		s.Service.Merges.CloseBranch)
	withBody(s, "POST", "/checks", "record-checks", "Record merge checks as evidence", s.Service.Merges.RecordChecks)
	withBody(s, "POST", "/checks/lookup", "look-up-checks", "Find the evidence on pairs of commits",
		s.Service.Merges.Checks)
	route(s, "POST "+projectPath+"/checks/{check}/void", "void-check", "Make a recorded check count for nothing",
		func(ctx context.Context, in *voidInput) (api.Check, error) {
			return s.Service.Merges.VoidCheck(ctx, in.access(ctx), in.Check)
		})
	route(s, "GET "+projectPath+"/readiness", "judge-readiness", "Judge an open branch at the heads last reported",
		func(ctx context.Context, in *readinessInput) (api.Readiness, error) {
			return s.Service.Merges.Readiness(ctx, in.access(ctx), in.Branch)
		})
}
