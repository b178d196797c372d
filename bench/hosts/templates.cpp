// A template-heavy workload over header-only libraries.
// It instantiates each container and algorithm with several types, and runs them unequally often, so
// that a pairing which confuses look-alike instances shows in the overlap.
#define FMT_HEADER_ONLY
#include <Eigen/Dense>
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fmt/format.h>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <tsl/robin_map.h>
#include <unordered_map>
#include <variant>
#include <vector>

namespace {

using Json = nlohmann::json;

// The standard distributions differ between libraries, and the work must not.
struct Random {
  std::uint64_t state = 88172645463325252ull;
  std::uint32_t below(std::uint32_t bound) {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return static_cast<std::uint32_t>(state >> 33) % bound;
  }
  std::string word() {
    std::string text;
    for (std::uint32_t left = 3 + below(9); left > 0; --left) text += static_cast<char>('a' + below(6));
    return text;
  }
};

struct Order {
  std::string customer;
  std::uint32_t quantity;
  double price;
};

struct WordHash {
  std::size_t operator()(const std::string &word) const {
    std::size_t hash = 14695981039346656037ull;
    for (unsigned char letter : word) hash = (hash ^ letter) * 1099511628211ull;
    return hash ^ (hash >> 29);
  }
};

std::vector<Order> makeOrders(Random &random, int count) {
  std::vector<Order> orders;
  while (count-- > 0) {
    std::string customer = random.word();
    std::uint32_t quantity = 1 + random.below(50);
    orders.push_back({customer, quantity, random.below(100000) / 100.0});
  }
  return orders;
}

std::size_t roundTrip(const std::vector<Order> &orders) {
  Json list = Json::array();
  for (const Order &order : orders)
    list.push_back({{"customer", order.customer}, {"quantity", order.quantity}, {"price", order.price}});
  std::size_t large = 0;
  for (const Json &item : Json::parse(list.dump(1))) large += item.at("quantity").get<int>() > 40;
  std::string packed;
  Json::to_cbor(list, packed);
  return large + Json::from_cbor(packed).size();
}

std::size_t report(std::vector<Order> orders) {
  std::sort(orders.begin(), orders.end(), [](const Order &a, const Order &b) { return a.price < b.price; });
  std::stable_sort(orders.begin(), orders.end(),
                   [](const Order &a, const Order &b) { return a.quantity > b.quantity; });
  std::size_t length = 0;
  for (const Order &order : orders)
    length += fmt::format("{:<14}{:>5x} {:10.2f} {}", order.customer, order.quantity, order.price, length).size();
  return length;
}

template <class Map, class MakeKey> std::size_t tally(int count, MakeKey makeKey) {
  Map counts;
  for (int step = 0; step < count; ++step) {
    auto key = makeKey();
    if (step % 7 == 0)
      counts.erase(key);
    else
      ++counts[key];
  }
  return counts.size();
}

template <class Scalar, int Size> double solve(Random &random, int size, int rounds) {
  using Matrix = Eigen::Matrix<Scalar, Size, Size>;
  double total = 0;
  while (rounds-- > 0) {
    Matrix a = Matrix::NullaryExpr(size, size, [&] { return Scalar(random.below(100)); });
    Matrix square = a * a.transpose() + Matrix::Identity(size, size);
    total += square.partialPivLu().solve(a).norm() + square.llt().matrixLLT()(0, 0);
  }
  return total;
}

struct Node;
struct Sum {
  std::unique_ptr<Node> left, right;
};
struct Apply {
  std::function<long(long)> function;
  std::unique_ptr<Node> argument;
};
struct Node {
  std::variant<long, Sum, Apply> value;
};

std::unique_ptr<Node> grow(Random &random, int depth) {
  auto node = std::make_unique<Node>();
  std::uint32_t choice = depth == 0 ? 0 : 1 + random.below(4);
  if (choice == 0) {
    node->value = static_cast<long>(random.below(1000));
  } else if (choice == 1) {
    node->value = Apply{[](long x) { return x % 2 ? 3 * x + 1 : x / 2; }, grow(random, depth - 1)};
  } else if (choice == 2) {
    auto digits = [depth](long x) {
      long sum = depth;
      for (; x > 0; x /= 10) sum += x % 10;
      return sum;
    };
    node->value = Apply{digits, grow(random, depth - 1)};
  } else {
    node->value = Sum{grow(random, depth - 1), grow(random, depth - 1)};
  }
  return node;
}

struct Evaluate {
  long operator()(long number) const { return number; }
  long operator()(const Sum &sum) const {
    return std::visit(*this, sum.left->value) + std::visit(*this, sum.right->value);
  }
  long operator()(const Apply &apply) const { return apply.function(std::visit(*this, apply.argument->value)); }
};

} // namespace

int main(int, char **argv) {
  Random random;
  // Another workload starts elsewhere in the sequence.
  if (argv[1] == std::string("other")) random.word();
  std::size_t checksum = 0;
  auto word = [&] { return random.word(); };
  auto number = [&] { return random.below(5000); };
  auto wideNumber = [&] { return std::uint64_t{random.below(300)} * 1000003; };
  for (int round = 0; round < 10; ++round) {
    std::vector<Order> orders = makeOrders(random, 1500);
    checksum += roundTrip(orders) + report(orders);
    checksum += tally<tsl::robin_map<std::string, int, WordHash>>(8000, word);
    checksum += tally<tsl::robin_map<std::uint32_t, int>>(30000, number);
    checksum += tally<tsl::robin_map<std::uint64_t, long>>(3000, wideNumber);
    checksum += tally<std::unordered_map<std::string, int, WordHash>>(2000, word);
    checksum += tally<std::map<std::uint32_t, int>>(4000, number);
    double norms = solve<double, Eigen::Dynamic>(random, 24, 12);
    norms += solve<float, Eigen::Dynamic>(random, 12, 6);
    norms += solve<double, 4>(random, 4, 400);
    checksum += norms > 0;
    std::unique_ptr<Node> tree = grow(random, 18);
    for (int visit = 0; visit < 10; ++visit) checksum += std::visit(Evaluate{}, tree->value);
  }
  std::printf("%zu\n", checksum);
}
