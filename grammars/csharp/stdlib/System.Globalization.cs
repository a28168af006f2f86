namespace System.Globalization;

class CultureInfo : IFormatProvider, ICloneable { static CultureInfo InvariantCulture, CurrentCulture; string Name; }
