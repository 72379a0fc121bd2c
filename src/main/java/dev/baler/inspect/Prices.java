package dev.baler.inspect;

/**
 * What a store charges. Requests are in dollars for a thousand.
 *
 * @param leastBilledBytes a smaller object is billed as this size, as in infrequent-access storage
 */
public record Prices(double list, double get, double put, long leastBilledBytes) {
  double dollars(long lists, long gets, long puts) {
    return (lists * list + gets * get + puts * put) / 1000;
  }
}
