package project

import "testing"

func TestWithCTEs(t *testing.T) {
	for sql, want := range map[string]string{
		"select 1":                          "with e as (x) select 1",
		"-- with\nwithdrawals":              "-- with\nwith e as (x) withdrawals",
		"/* a */ WITH a as (y) from a":      "/* a */ WITH e as (x), a as (y) from a",
		"with\n-- b\nrecursive a as (y) z":  "with\n-- b\nrecursive e as (x), a as (y) z",
		"with recursive_a as (y) from that": "with e as (x), recursive_a as (y) from that",
	} {
		if got := withCTEs(sql, []string{" e as (x)"}); got != want {
			t.Errorf("%q gives %q, want %q", sql, got, want)
		}
	}
}

func TestIsBlank(t *testing.T) {
	for sql, want := range map[string]bool{" \n": true, "-- a\n; /* b */ ;": true, "; select 1": false, "/* a */ b": false} {
		if IsBlank(sql) != want {
			t.Errorf("IsBlank(%q) is not %t", sql, want)
		}
	}
}
