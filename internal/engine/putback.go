package engine

import "context"

// cascader is a session whose foreign keys can pass a delete on.
type cascader interface {
	Cascades(ctx context.Context, from Relation) ([]string, error)
}

// Cascades names the tables that a delete from this one would change.
func Cascades(ctx context.Context, s Session, from Relation) ([]string, error) {
	if c, is := s.(cascader); is {
		return c.Cascades(ctx, from)
	}
	return nil, nil
}

// numberer is a dialect whose columns can number themselves and refuse a given value.
type numberer interface{ AsGiven() string }

// AsGiven follows the column list of an insert that puts rows back with all the values that they had.
func AsGiven(d Dialect) string {
	if n, is := d.(numberer); is {
		return " " + n.AsGiven()
	}
	return ""
}
