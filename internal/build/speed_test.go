package build_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"asof/internal/build"
	"asof/internal/project"
)

const (
	largeProject   = 2000
	modelsInALayer = 100
)

// generate makes a project of one snapshot and some models, each with a macro, a loop, a property file and two tests.
func generate(b *testing.B, models int) sandbox {
	s := newSandbox(b, "")
	s.write("dbt_project.yml", "name: generated\nprofile: test\nmodels: {+materialized: table}\n")
	s.write("macros/dollars.sql", "{% macro dollars(cents) %}({{ cents }} / 100)::numeric(16, 2){% endmacro %}")
	s.write("snapshots/accounts.sql", `{% snapshot accounts %}
{{ config(unique_key='id', strategy='check', check_cols='all') }}
select range as id, random() as score from range(100)
{% endsnapshot %}`)
	for i := range models {
		parent, path := "(select 1 as id, 100 as cents)", fmt.Sprintf("models/layer%d/m%d", i/modelsInALayer, i)
		if i >= modelsInALayer {
			parent = fmt.Sprintf("{{ ref('m%d') }}", i-modelsInALayer)
		}
		s.write(path+".sql", `{{ config(tags=['generated']) }}
select id, cents, {% for name in ['a', 'b', 'c'] %}{{ dollars('cents') }} as {{ name }}, {% endfor %}{{ dbt.hash('id') }} as hashed
from `+parent)
		s.write(path+".yml", fmt.Sprintf("models:\n  - name: m%d\n    columns:\n      - {name: id, data_tests: [unique, not_null]}\n      - {name: cents, description: An amount.}\n", i))
	}
	return s
}

func BenchmarkOneSnapshot(b *testing.B) {
	s := generate(b, 0)
	for b.Loop() {
		s.asof("", build.Options{}, project.Snapshot)
	}
}

func BenchmarkCompileLargeProject(b *testing.B) {
	s := generate(b, largeProject)
	for b.Loop() {
		b.StopTimer()
		s.must(os.RemoveAll(filepath.Join(s.dir, "target")))
		b.StartTimer()
		s.asof("", build.Options{CompileOnly: true}, project.Model, project.Snapshot, project.Test)
	}
}

func BenchmarkSnapshotInLargeProject(b *testing.B) {
	s := generate(b, largeProject)
	for b.Loop() {
		s.asof("", build.Options{}, project.Snapshot)
	}
}
