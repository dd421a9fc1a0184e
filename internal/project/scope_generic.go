package project

import (
	"regexp"
	"strings"
	"sync"

	"asof/internal/project/api"
	"asof/internal/project/document"
)

// bareCall matches an argument such as to: ref('orders'), which needs no braces.
var bareCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*$`) })

// renderTest gives a generic test's SQL.
func (s *Scope) renderTest(test *GenericTest) (string, error) {
	macro := s.findTestMacro(test)
	if macro == nil {
		return "", s.node.Errorf("there is no test named %s", strings.TrimPrefix(test.Namespace+"."+test.Name, "."))
	}
	s.noteUse(macro)
	if !s.executes() && macro.pkg == s.project.builtin && (test.Name == "unique" || test.Name == "not_null") {
		// Most tests are these two, which need nothing but their subject.
		s.node.references = append(s.node.references, reference{node: test.Subject})
		return "", nil
	}
	arguments := api.Dict()
	for _, argument := range test.Arguments.Fields() {
		value, err := argument.Value.MapTexts(nil, func(text *document.Value) (*document.Value, error) {
			if bareCall().MatchString(text.Text()) && argument.Key != "column_name" {
				return text.Evaluate("{{ "+text.Text()+" }}", s.context())
			}
			return text.Render(s.context())
		})
		if err != nil {
			return "", err
		}
		api.Set(arguments, argument.Key, value.Jinja())
	}
	call, err := s.project.env.ParseAt(s.node.At, s.node.Code)
	if err != nil {
		return "", err
	}
	s.testArguments = arguments
	sql, err := call.Render(s.context())
	if len(s.configCalls) > 0 { // what the macro sets is only a default for this use of it
		s.configCalls = append(s.configCalls, s.node.Properties.Get("config").Without("tags"))
	}
	return sql, err
}

func (s *Scope) findTestMacro(test *GenericTest) *macro {
	if test.Namespace == "" {
		return s.findMacro("test_" + test.Name)
	}
	return s.project.packageNamed(test.Namespace).macro("test_" + test.Name)
}
