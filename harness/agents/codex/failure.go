package codex

import (
	"regexp"
	"strconv"
	"strings"

	"construct/harness"
	"construct/harness/stdio"
)

// turnError is why a turn failed. The app-server and the rollout spell its code differently.
type turnError struct {
	Message           string
	AdditionalDetails string
	Code              stdio.Text `json:"codexErrorInfo"` // a name, or an object with one key and an HTTP status
	RolloutCode       stdio.Text `json:"codex_error_info"`
}

func (e turnError) failure() *harness.Failure {
	code := strings.ToLower(strings.ReplaceAll(string(e.Code+e.RolloutCode), "_", ""))
	var cause harness.Cause
	switch status := regexp.MustCompile(`"httpstatuscode":(\d+)`).FindStringSubmatch(code); {
	case status != nil:
		number, _ := strconv.Atoi(status[1]) // it is all digits
		cause = harness.CauseOfStatus(number)
	case code == "usagelimitexceeded", code == "ratelimitexceeded":
		cause = harness.CauseQuota
	case code == "unauthorized":
		cause = harness.CauseAuth
	case code == "serveroverloaded", code == "internalservererror", strings.Contains(code, "connect"):
		cause = harness.CauseNetwork
	}
	return harness.Failing(cause, stdio.Cause(e.Message))
}
