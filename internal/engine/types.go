package engine

// Kind is a family of types whose members may widen into each other.
type Kind int

// The kinds. Other is any type that asof only stores and compares.
const (
	Other Kind = iota
	Boolean
	Integer
	Decimal
	Float
	Text
	Date
	Timestamp
	TimestampTZ
	TimeOfDay
	UUID
	Binary
	// Nested is JSON, a list, a struct or a map.
	Nested
)

// MaxDigits is the precision of the widest decimal that every engine has.
const MaxDigits = 38

// Type is a column's type.
type Type struct {
	Kind Kind
	// Name is the engine's spelling. It is empty in a type that asof made up,
	// which Dialect.TypeName spells from the other fields.
	Name string
	// Size is the bits of an Integer or Float, the digits of a Decimal, and the
	// length of a Text. Zero means any number of digits or letters, and -1 a text
	// that cannot be just any, such as an enum.
	Size int
	// Scale is the digits after the point of a Decimal or of a timestamp's seconds.
	Scale    int
	Unsigned bool
	// Element is a list's element type.
	Element *Type
}

// TextType holds text of any length.
func TextType() Type { return Type{Kind: Text} }

// TimestampType holds a wall-clock time to the microsecond.
func TimestampType() Type { return Type{Kind: Timestamp, Scale: 6} }

// BigintType holds a signed 64-bit integer.
func BigintType() Type { return Type{Kind: Integer, Size: 64} }

// IsNumber reports whether the type holds numbers.
func (t Type) IsNumber() bool { return t.Kind == Integer || t.Kind == Decimal || t.Kind == Float }

// IsTime reports whether the type holds dates or timestamps.
func (t Type) IsTime() bool { return t.Kind == Date || t.Kind == Timestamp || t.Kind == TimestampTZ }

// WholeDigits is the most digits that an Integer or Decimal has before the point.
func (t Type) WholeDigits() int {
	switch {
	case t.Kind == Decimal:
		return t.Size - t.Scale
	case t.Size == 64 && !t.Unsigned:
		return 19
	default:
		return t.Size*30103/100000 + 1 // bits times log10(2), rounded up
	}
}

// Holds reports whether every value of other fits t without loss.
func (t Type) Holds(other Type) bool {
	if t.Name != "" && t.Name == other.Name {
		return true
	}
	exact := other.Kind == Integer || other.Kind == Decimal
	switch t.Kind {
	case Boolean, Date, UUID, Binary:
		return other.Kind == t.Kind
	case Integer:
		sameRange := t.Unsigned == other.Unsigned && t.Size >= other.Size
		return other.Kind == Integer && (sameRange || !t.Unsigned && t.Size > other.Size)
	case Decimal:
		return exact && (t.Size == 0 || other.Size > 0 && t.Scale >= other.Scale && t.WholeDigits() >= other.WholeDigits())
	case TimeOfDay:
		return other.Kind == t.Kind && t.Scale >= other.Scale
	case Float:
		return other.Kind == Float && t.Size >= other.Size || other.Kind == Integer && t.Size >= 2*other.Size
	case Text:
		return other.Kind == Text && (t.Size == 0 || other.Size > 0 && t.Size >= other.Size)
	case Timestamp, TimestampTZ:
		return other.Kind == Date || other.Kind == t.Kind && t.Scale >= other.Scale
	default:
		return t.Element != nil && other.Element != nil && t.Element.Holds(*other.Element)
	}
}

// isLongDecimal shows that the type's engine is not bound by MaxDigits.
func (t Type) isLongDecimal() bool { return t.Kind == Decimal && t.Size > MaxDigits }

// Portable returns the nearest type that holds t's values and that any engine can
// spell. What is nested becomes JSON, and what has no like elsewhere becomes text.
// A Decimal may be left with any number of digits, which not every engine has.
func (t Type) Portable() Type {
	switch t.Kind {
	case Integer:
		bits := t.Size
		if t.Unsigned {
			bits *= 2
		}
		if bits > 64 {
			return Type{Kind: Decimal, Size: t.WholeDigits()}.Portable()
		}
		return Type{Kind: Integer, Size: max(bits, 16)}
	case Decimal:
		if t.isLongDecimal() || t.Scale < 0 || t.Scale > t.Size {
			return Type{Kind: Decimal}
		}
		return Type{Kind: Decimal, Size: t.Size, Scale: t.Scale}
	case Float:
		return Type{Kind: Float, Size: t.Size}
	case Timestamp, TimestampTZ, TimeOfDay:
		return Type{Kind: t.Kind, Scale: 6}
	case Other:
		return TextType()
	default:
		return Type{Kind: t.Kind}
	}
}

// Common returns a type that holds both without loss, and stored itself if that
// will do. It is text only if both are.
func Common(stored, incoming Type) (Type, bool) {
	candidates := []Type{stored, incoming}
	if stored.Kind == Integer && incoming.Kind == Integer {
		candidates = append(candidates, BigintType())
	}
	scale := max(stored.Scale, incoming.Scale)
	if digits := max(stored.WholeDigits(), incoming.WholeDigits()) + scale; digits <= MaxDigits {
		candidates = append(candidates, Type{Kind: Decimal, Size: digits, Scale: scale})
	} else if stored.isLongDecimal() || incoming.isLongDecimal() {
		candidates = append(candidates, Type{Kind: Decimal})
	}
	candidates = append(candidates, Type{Kind: Float, Size: 64}, TextType())
	for _, candidate := range candidates {
		if candidate.Holds(stored) && candidate.Holds(incoming) {
			return candidate, true
		}
	}
	return Type{}, false
}
