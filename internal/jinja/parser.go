package jinja

// parser is a recursive-descent parser with one token in hand.
type parser struct {
	env    *Environment
	lexer  lexer
	token  token
	depth  int
	inLoop bool
	uses   specialNames // by the macro being parsed
	blocks []*Block

	lastTagStart int // the latest "{%", where a block's body ends
}

// topLevel is the depth of the statements that stand inside no other.
const topLevel = 1

func newParser(env *Environment, text *source) *parser {
	return &parser{env: env, lexer: lexer{source: text}}
}

func (p *parser) template() *Template {
	p.advance()
	start := site{source: p.lexer.source}
	statements, _ := p.statementsUntil(start, "")
	return &Template{start: start, body: statements, blocks: p.blocks}
}

func (p *parser) blocksOnly() []*Block {
	p.depth = topLevel
	for {
		switch tag, found := p.lexer.skipToTag(); {
		case !found:
			return p.blocks
		case tag == "macro" || p.isHostTag(tag):
			p.advance()
			at := p.openTag()
			p.advance()
			p.block(at, tag)
		default:
			p.lexer.offset += len("{%")
		}
	}
}

func (p *parser) here() site { return site{p.lexer.source, p.token.start} }

func (p *parser) advance() token {
	current := p.token
	p.token = p.lexer.next()
	return current
}

func (p *parser) peek() token {
	ahead := p.lexer
	return ahead.next()
}

// is tells whether the token is the given operator or keyword.
func (t token) is(text string) bool {
	return t.text == text && (t.kind == tokenOperator || t.kind == tokenName)
}

func (p *parser) accept(text string) bool {
	if !p.token.is(text) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) require(kind tokenKind, description string) {
	if p.token.kind != kind {
		p.unexpected(description)
	}
}

func (p *parser) name() string {
	p.require(tokenName, "a name")
	return p.advance().text
}

func (p *parser) unexpected(wanted string) {
	p.here().reject("expected %s, found %s", wanted, p.token)
}

// commaSeparated parses elements up to and including the closing bracket.
func (p *parser) commaSeparated(closer string, element func()) {
	for !p.accept(closer) {
		element()
		if !p.accept(",") && !p.token.is(closer) {
			p.unexpected("',' or '" + closer + "'")
		}
	}
}

// descend counts one more level of the tree, and returns the depth for restoreDepth.
func (p *parser) descend() int {
	if p.depth++; p.depth > maxSyntaxDepth {
		p.here().reject("the template is nested more than %d deep", maxSyntaxDepth)
	}
	return p.depth - 1
}

func (p *parser) restoreDepth(depth int) { p.depth = depth }
