struct Band {
  double low, high;
};
Band first(double price) { return {price, price}; }
Band step(Band band, double price) { return {min(band.low, price), max(band.high, price)}; }
