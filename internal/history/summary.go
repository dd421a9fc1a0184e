package history

import "fmt"

// Summary words the result's counts.
func (r *Result) Summary() string {
	if r.Repeated {
		return "already recorded"
	}
	summary := fmt.Sprintf("%d new, %d changed, %d deleted, %d unchanged", r.New, r.Changed, r.Deleted, r.Unchanged)
	if r.Overwritten > 0 {
		summary += fmt.Sprintf(", %d overwritten", r.Overwritten)
	}
	if r.Skipped > 0 {
		summary += fmt.Sprintf(", %d skipped", r.Skipped)
	}
	if r.Extracts > 1 {
		summary += fmt.Sprintf(" in %d extracts", r.Extracts)
	}
	return summary
}
