package jinja

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
)

// expressionList parses one element, or a tuple of them written without parentheses.
func (p *parser) expressionList(element func() expression) expression {
	first := element()
	if !p.token.is(",") {
		return first
	}
	items := tupleExpression{first}
	for p.accept(",") && p.token.kind != tokenTagClose && p.token.kind != tokenOutputClose && !p.token.is(")") {
		items = append(items, element())
	}
	return items
}

// The rules from here to unary go from the loosest binding to the tightest.

func (p *parser) expression() expression {
	defer p.restoreDepth(p.descend())
	result := p.or()
	for p.accept("if") {
		p.descend()
		conditional := &conditionalExpression{then: result, condition: p.or()}
		if p.accept("else") {
			conditional.otherwise = p.expression()
		}
		result = conditional
	}
	return result
}

func (p *parser) or() expression  { return p.logical("or", p.and) }
func (p *parser) and() expression { return p.logical("and", p.not) }

func (p *parser) logical(word string, operand func() expression) expression {
	first := operand()
	if !p.token.is(word) {
		return first
	}
	result := &logicalExpression{stopAt: word == "or", operands: []expression{first}}
	for p.accept(word) {
		result.operands = append(result.operands, operand())
	}
	return result
}

func (p *parser) not() expression {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.restoreDepth(p.descend())
	return &notExpression{p.not()}
}

func (p *parser) comparison() expression {
	first := p.sum()
	var chain []operation
	for {
		at, operator := p.here(), p.token.text
		switch {
		case p.atOperator("==", "!=", "<", "<=", ">", ">=") || p.token.is("in"):
		case p.token.is("not") && p.peek().is("in"):
			operator = "not in"
			p.advance()
		case chain == nil:
			return first
		default:
			return &comparisonExpression{first, chain}
		}
		p.advance()
		chain = append(chain, operation{at, operator, p.sum()})
	}
}

func (p *parser) sum() expression           { return p.arithmetic(p.concatenation, "+", "-") }
func (p *parser) concatenation() expression { return p.arithmetic(p.product, "~") }
func (p *parser) product() expression       { return p.arithmetic(p.power, "*", "/", "//", "%") }
func (p *parser) power() expression         { return p.arithmetic(p.filtered, "**") }

func (p *parser) arithmetic(operand func() expression, operators ...string) expression {
	first := operand()
	var chain []operation
	for p.atOperator(operators...) {
		chain = append(chain, operation{p.here(), p.advance().text, operand()})
	}
	if chain == nil {
		return first
	}
	return &arithmeticExpression{first, chain}
}

func (p *parser) atOperator(operators ...string) bool {
	return p.token.kind == tokenOperator && slices.Contains(operators, p.token.text)
}

func (p *parser) filtered() expression {
	defer p.restoreDepth(p.depth)
	for result := p.unary(); ; p.descend() {
		switch {
		case p.accept("|"):
			result = p.filter(result)
		case p.accept("is"):
			result = p.test(result)
		case p.token.is("("):
			result = &callExpression{p.here(), result, p.arguments()}
		default:
			return result
		}
	}
}

func (p *parser) unary() expression {
	if !p.atOperator("-", "+") {
		return p.postfix()
	}
	defer p.restoreDepth(p.descend())
	return &signExpression{p.here(), p.advance().text, p.unary()}
}

func (p *parser) postfix() expression {
	defer p.restoreDepth(p.depth)
	start := p.here()
	for result := p.primary(); ; p.descend() {
		switch at := p.here(); {
		case p.token.is("("):
			result = &callExpression{start, result, p.arguments()}
		case p.accept("["):
			result = p.subscript(at, result)
		case !p.accept("."):
			return result
		case p.token.kind == tokenInteger:
			result = &itemExpression{at, result, p.primary()}
		default:
			result = &attributeExpression{at, result, p.name()}
		}
	}
}

func (p *parser) subscript(at site, operand expression) expression {
	var bounds [3]expression
	if !p.token.is(":") {
		bounds[0] = p.expressionList(p.expression)
		if p.accept("]") {
			return &itemExpression{at, operand, bounds[0]}
		}
	}
	for i := 1; i < len(bounds) && p.accept(":"); i++ {
		if !p.atOperator(":", "]") {
			bounds[i] = p.expression()
		}
	}
	p.expect("]")
	return &sliceExpression{at, operand, bounds}
}

func (p *parser) primary() expression {
	switch at := p.here(); {
	case p.token.kind == tokenName:
		return p.variable(at, p.advance().text)
	case p.token.kind == tokenString:
		text := p.advance().text
		for p.token.kind == tokenString {
			text += p.advance().text
		}
		return &constant{starlark.String(text)}
	case p.token.kind == tokenInteger:
		return &constant{integerLiteral(at, p.advance().text)}
	case p.token.kind == tokenFloat:
		value, _ := strconv.ParseFloat(strings.ReplaceAll(p.advance().text, "_", ""), 64) // too large is infinity
		return &constant{starlark.Float(value)}
	case p.accept("("):
		if p.accept(")") {
			return tupleExpression{}
		}
		inner := p.expressionList(p.expression)
		p.expect(")")
		return inner
	case p.accept("["):
		var items listExpression
		p.commaSeparated("]", func() { items = append(items, p.expression()) })
		return items
	case p.accept("{"):
		dict := &dictExpression{site: at}
		p.commaSeparated("}", func() {
			key := p.expression()
			p.expect(":")
			dict.entries = append(dict.entries, tupleExpression{key, p.expression()})
		})
		return dict
	}
	p.unexpected("an expression")
	return nil
}

func (p *parser) variable(at site, name string) expression {
	if value := keywordValue(name); value != nil {
		return &constant{value}
	}
	switch name {
	case "caller":
		p.uses.caller = true
	case "varargs":
		p.uses.varargs = true
	case "kwargs":
		p.uses.kwargs = true
	}
	return &variable{at, name}
}

func keywordValue(name string) starlark.Value {
	switch name {
	case "true", "True":
		return starlark.True
	case "false", "False":
		return starlark.False
	case "none", "None":
		return starlark.None
	}
	return nil
}

func integerLiteral(at site, text string) starlark.Value {
	if len(text) > maxIntegerBits/4 {
		at.reject("%w", errIntegerTooLarge)
	}
	if significant := strings.TrimLeft(text, "0_"); text[0] == '0' && significant != "" && isDigit(significant[0]) {
		at.reject("the number %s cannot begin with 0", text)
	}
	if small, err := strconv.ParseInt(text, 0, 64); err == nil {
		return starlark.MakeInt64(small)
	}
	large, ok := new(big.Int).SetString(text, 0)
	if !ok {
		at.reject("%s is not a number", text)
	}
	return starlark.MakeBigInt(large)
}

func (p *parser) arguments() (result arguments) {
	p.expect("(")
	p.commaSeparated(")", func() {
		switch at := p.here(); {
		case result.spread == nil && p.accept("*"):
			result.spread = p.expression()
		case result.spreadKeywords == nil && p.accept("**"):
			result.spreadKeywords = p.expression()
		case p.token.kind == tokenName && p.peek().is("="):
			name := starlark.String(p.advance().text)
			if slices.ContainsFunc(result.keywords, func(k keyword) bool { return k.name == name }) {
				at.reject("the argument '%s' is given twice", string(name))
			}
			p.advance()
			result.keywords = append(result.keywords, keyword{name, p.expression()})
		case result.keywords != nil || result.spread != nil || result.spreadKeywords != nil:
			at.reject("a positional argument cannot follow a keyword argument or '*'")
		default:
			result.positional = append(result.positional, p.expression())
		}
	})
	return result
}

func (p *parser) filter(operand expression) *filterExpression {
	result := &filterExpression{site: p.here(), operand: operand, name: p.name(), env: p.env}
	result.apply = p.env.filter(result.name)
	if p.token.is("(") {
		result.arguments = p.arguments()
	}
	return result
}

func (p *parser) test(operand expression) expression {
	negated := p.accept("not")
	result := &filterExpression{site: p.here(), operand: operand, name: p.name(), env: p.env}
	result.apply = testFilter(result.name)
	switch kind := p.token.kind; {
	case p.token.is("("):
		result.arguments = p.arguments()
	case p.token.is("else") || p.token.is("or") || p.token.is("and"):
	case kind == tokenName || kind == tokenString || kind == tokenInteger || kind == tokenFloat || p.atOperator("[", "{"):
		result.positional = []expression{p.postfix()}
	}
	if negated {
		return &notExpression{result}
	}
	return result
}
