package web

// notice names what a change did. It travels in the address after a redirect, so it is a
// key and never text: a link cannot put words on a page.
type notice string

const noticeParameter = "done"

const (
	claimBroken      notice = "broken"
	branchClosed     notice = "closed"
	checkVoided      notice = "voided"
	branchHeld       notice = "held"
	branchResumed    notice = "resumed"
	branchApproved   notice = "approved"
	branchBumped     notice = "bumped"
	basePaused       notice = "paused"
	baseResumed      notice = "unpaused"
	policySaved      notice = "policy-saved"
	ruleSaved        notice = "rule-saved"
	ruleRemoved      notice = "rule-removed"
	accessRevoked    notice = "revoked"
	revokedAndBroken notice = "revoked-and-broken"
	moduleSaved      notice = "module-saved"
	moduleRemoved    notice = "module-removed"
	pathErased       notice = "erased"
	nothingErased    notice = "nothing-erased"
	projectGone      notice = "deleted"
)

// Notice words the change that led to this page.
func (v *visit) Notice() string {
	return map[notice]string{
		claimBroken:      "The claim is broken. Its former holder is told on its next call.",
		branchClosed:     "The branch is closed.",
		checkVoided:      "The check is void.",
		branchHeld:       "The branch is held. It does not land until it is resumed.",
		branchResumed:    "The branch is resumed.",
		branchApproved:   "The branch is approved.",
		branchBumped:     "The branch goes first, with its parents.",
		basePaused:       "The base is paused. Only a branch that a person names to a lander lands.",
		baseResumed:      "The base is no longer paused.",
		policySaved:      "The policy is saved.",
		ruleSaved:        "The rule is saved. Granted claims keep their terms until they are renewed.",
		ruleRemoved:      "The rule is removed.",
		accessRevoked:    "Access is revoked, and the claims that it had queued are withdrawn.",
		revokedAndBroken: "Access is revoked. The claims that it held are broken, and those it had queued are withdrawn.",
		moduleSaved:      "The module is saved.",
		moduleRemoved:    "The module is removed.",
		pathErased:       "The claims on that path are released. One that named other paths too keeps those.",
		nothingErased:    "No live claim names that very path, so none was released.",
		projectGone:      "The project is deleted.",
	}[notice(v.r.URL.Query().Get(noticeParameter))]
}

// finish follows a change with a page that is safe to reload.
func (v *visit) finish(path string, done notice, query ...string) error {
	return v.redirect(v.Link(path, append(query, noticeParameter, string(done))...))
}
