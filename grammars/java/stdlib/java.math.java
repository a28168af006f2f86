package java.math;

class BigInteger extends Number implements Comparable<BigInteger> {
    static BigInteger ZERO, ONE, TWO, TEN; static BigInteger valueOf(long a);
    BigInteger add(BigInteger a); BigInteger subtract(BigInteger a); BigInteger multiply(BigInteger a); BigInteger divide(BigInteger a); BigInteger mod(BigInteger a);
    BigInteger negate(); BigInteger abs(); BigInteger pow(int a); BigInteger shiftLeft(int a); BigInteger shiftRight(int a); int signum(); int bitLength();
}
class BigDecimal extends Number implements Comparable<BigDecimal> {
    static BigDecimal ZERO, ONE, TEN; static BigDecimal valueOf(Object... a);
    BigDecimal add(Object... a); BigDecimal subtract(Object... a); BigDecimal multiply(Object... a); BigDecimal divide(Object... a); BigDecimal setScale(Object... a);
    BigDecimal negate(); BigDecimal abs(); BigDecimal stripTrailingZeros(); BigInteger toBigInteger(); String toPlainString(); int signum(); int scale();
}
