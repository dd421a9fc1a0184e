package jinja

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// statementsUntil parses up to one of the closing words, which it consumes and returns. The last of them is the end tag.
func (p *parser) statementsUntil(opened site, tag string, closers ...string) (statements body, closer string) {
	defer p.restoreDepth(p.descend())
	for {
		switch p.token.kind {
		case tokenText:
			statements = append(statements, &textStatement{p.here(), p.advance().text})
		case tokenOutputOpen:
			p.advance()
			statements = append(statements, &outputStatement{p.here(), p.expressionList(p.expression)})
			p.require(tokenOutputClose, "'}}'")
			p.advance()
		case tokenTagOpen:
			at := p.openTag()
			word := p.name()
			if slices.Contains(closers, word) {
				return statements, word
			}
			if tag != "" && strings.HasPrefix(word, "end") {
				at.reject("found '%s', but the '%s' on line %d is still open", word, tag, opened.position().Line)
			}
			statements = append(statements, p.statement(at, word))
			p.closeTag()
		default:
			if tag != "" {
				opened.reject("this '%s' is never closed with '%s'", tag, closers[len(closers)-1])
			}
			return statements, ""
		}
	}
}

func (p *parser) openTag() site {
	at := p.here()
	p.lastTagStart = p.advance().start
	return at
}

func (p *parser) closeTag() {
	p.require(tokenTagClose, "'%}'")
	p.advance()
}

// section finishes an opening tag and parses what it encloses.
func (p *parser) section(opened site, tag string, closers ...string) (body, string) {
	p.accept(":")
	p.closeTag()
	return p.statementsUntil(opened, tag, closers...)
}

func (p *parser) sectionToEnd(opened site, tag string) body {
	statements, _ := p.section(opened, tag, "end"+tag)
	return statements
}

func (p *parser) isHostTag(tag string) bool { return slices.Contains(p.env.BlockTags, tag) }

// statement parses from after the tag's word to just before its last "%}".
func (p *parser) statement(at site, tag string) statement {
	switch tag {
	case "if":
		return p.ifStatement(at)
	case "for":
		return p.forStatement(at)
	case "set":
		return p.setStatement(at)
	case "with":
		return p.withStatement(at)
	case "do":
		return &doStatement{p.expressionList(p.expression)}
	case "print":
		return &outputStatement{at, p.expression()}
	case "filter":
		return &outputStatement{at, p.filteredSection(at, tag, p.filter(nil))}
	case "call":
		return p.callStatement(at)
	case "macro":
		return p.block(at, tag)
	case "break", "continue":
		if !p.inLoop {
			at.reject("'%s' is only valid inside a loop", tag)
		}
		return loopSignal(tag)
	case "include", "import", "from", "extends", "block":
		at.reject("'%s' is not supported, because a template cannot read other files", tag)
	}
	if !p.isHostTag(tag) {
		at.reject("unknown tag '%s'", tag)
	}
	if p.depth > topLevel {
		at.reject("a '%s' block cannot stand inside another block", tag)
	}
	p.block(at, tag)
	return body(nil)
}

func (p *parser) ifStatement(at site) statement {
	result, closer := &ifStatement{}, "elif"
	for closer == "elif" {
		next := branch{condition: p.expressionList(p.or)}
		next.body, closer = p.section(at, "if", "elif", "else", "endif")
		result.branches = append(result.branches, next)
	}
	if closer == "else" {
		result.otherwise = p.sectionToEnd(at, "if")
	}
	return result
}

func (p *parser) forStatement(at site) statement {
	result := &forStatement{site: at, target: p.targetList()}
	p.expect("in")
	result.items = p.expressionList(p.or)
	if p.accept("if") {
		result.condition = p.expression()
	}
	result.recursive = p.accept("recursive")

	var closer string
	wasInLoop := p.inLoop
	p.inLoop = true
	result.body, closer = p.section(at, "for", "else", "endfor")
	p.inLoop = wasInLoop && !result.recursive
	if closer == "else" {
		result.otherwise = p.sectionToEnd(at, "for")
	}
	p.inLoop = wasInLoop
	return result
}

func (p *parser) setStatement(at site) statement {
	result := &setStatement{site: at, target: p.targetList()}
	if p.accept("=") {
		result.value = p.expressionList(p.expression)
	} else {
		result.value = p.filteredSection(at, "set", nil)
	}
	return result
}

// filteredSection parses further filters and then the section whose output is the input of the first.
func (p *parser) filteredSection(at site, tag string, first *filterExpression) expression {
	defer p.restoreDepth(p.depth)
	section := &sectionExpression{}
	var result expression = section
	if first != nil {
		first.operand, result = section, first
	}
	for p.accept("|") {
		p.descend()
		result = p.filter(result)
	}
	section.body = p.sectionToEnd(at, tag)
	return result
}

func (p *parser) withStatement(at site) statement {
	result := &withStatement{}
	for p.token.kind != tokenTagClose {
		if len(result.assignments) > 0 {
			p.expect(",")
		}
		assignment := setStatement{site: p.here(), target: p.targetList()}
		p.expect("=")
		assignment.value = p.expression()
		result.assignments = append(result.assignments, assignment)
	}
	result.body = p.sectionToEnd(at, "with")
	return result
}

func (p *parser) targetList() target {
	defer p.restoreDepth(p.descend())
	first := p.target()
	if !p.token.is(",") {
		return first
	}
	targets := tupleTarget{first}
	for p.accept(",") && !p.token.is("in") && !p.token.is(")") {
		targets = append(targets, p.target())
	}
	return targets
}

func (p *parser) target() target {
	if p.accept("(") {
		inner := p.targetList()
		p.expect(")")
		return inner
	}
	at, name := p.here(), p.name()
	if keywordValue(name) != nil {
		at.reject("cannot assign to '%s'", name)
	}
	if p.accept(".") {
		return attributeTarget{name, p.name()}
	}
	return nameTarget(name)
}

func (p *parser) callStatement(at site) statement {
	caller := &macroDefinition{site: at, name: "caller", isCallBody: true}
	if p.token.is("(") {
		p.parameters(caller)
	}
	call, ok := p.expression().(*callExpression)
	if !ok {
		at.reject("'call' must be followed by a call, such as name()")
	}
	p.macroBody(caller, "call")
	call.keywords = append(call.keywords, keyword{starlark.String("caller"), caller})
	return &outputStatement{at, call}
}

// block parses a macro or a host block, and records it if it stands at the top level.
func (p *parser) block(at site, tag string) *macroDefinition {
	definition := &macroDefinition{site: at, name: p.name()}
	if tag == "macro" || p.token.is("(") {
		p.parameters(definition)
	}
	block := &Block{Tag: tag, Name: definition.name, Params: definition.params, definition: definition}
	if tag != "macro" {
		block.Options = p.blockOptions()
	}
	p.accept(":")
	bodyStart := p.token.end
	p.macroBody(definition, tag)
	p.require(tokenTagClose, "'%}'")
	if p.depth == topLevel {
		text := at.source.text
		block.Source, block.Body = text[at.offset:p.token.end], text[bodyStart:p.lastTagStart]
		p.blocks = append(p.blocks, block)
	}
	return definition
}

func (p *parser) blockOptions() map[string]starlark.Value {
	options := map[string]starlark.Value{}
	for p.accept(",") {
		at, name := p.here(), p.name()
		options[name] = starlark.True
		if p.accept("=") {
			value, ok := literalValue(p.expression())
			if !ok {
				at.reject("the option '%s' must be a literal", name)
			}
			value.Freeze()
			options[name] = value
		}
	}
	return options
}

func (p *parser) parameters(definition *macroDefinition) {
	p.expect("(")
	p.commaSeparated(")", func() {
		at, name := p.here(), p.name()
		if slices.Contains(definition.params, name) {
			at.reject("the parameter '%s' is named twice", name)
		}
		var fallback expression
		if p.accept("=") {
			fallback = p.expression()
		} else if n := len(definition.defaults); n > 0 && definition.defaults[n-1] != nil {
			at.reject("the parameter '%s' needs a default, because the one before it has one", name)
		}
		definition.params = append(definition.params, name)
		definition.defaults = append(definition.defaults, fallback)
	})
}

func (p *parser) macroBody(definition *macroDefinition, tag string) {
	outer, wasInLoop := p.uses, p.inLoop
	p.uses, p.inLoop = specialNames{}, false
	definition.body = p.sectionToEnd(definition.site, tag)
	definition.uses = specialNames{
		caller:  p.uses.caller && !slices.Contains(definition.params, "caller"),
		varargs: p.uses.varargs && !slices.Contains(definition.params, "varargs"),
		kwargs:  p.uses.kwargs && !slices.Contains(definition.params, "kwargs"),
	}
	p.uses = specialNames{outer.caller || p.uses.caller, outer.varargs || p.uses.varargs, outer.kwargs || p.uses.kwargs}
	p.inLoop = wasInLoop
}
