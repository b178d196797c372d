// A second template workload, which leans on the standard library alone: a text index, a route finder and
// an event queue. Most of its time is spent in code that two standard libraries do not share.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

namespace {

std::uint64_t state;

std::uint32_t below(std::uint32_t bound) {
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return static_cast<std::uint32_t>(state >> 33) % bound;
}

std::vector<std::string> split(const std::string &text) {
  std::vector<std::string> words;
  for (std::size_t start = 0, end; (end = text.find(' ', start)) != std::string::npos; start = end + 1)
    if (end > start) words.push_back(text.substr(start, end - start));
  return words;
}

std::size_t indexText() {
  std::string text;
  for (int letter = 0; letter < 40000; ++letter) text += below(5) ? static_cast<char>('a' + below(4)) : ' ';
  std::vector<std::string> words = split(text);
  std::map<std::string, std::vector<int>> places;
  for (std::size_t at = 0; at < words.size(); ++at) places[words[at]].push_back(static_cast<int>(at));
  words.erase(std::remove_if(words.begin(), words.end(), [](const std::string &word) { return word.size() < 3; }),
              words.end());
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return std::accumulate(places.begin(), places.end(), words.size(), [&](std::size_t sum, const auto &entry) {
    return sum + (std::binary_search(words.begin(), words.end(), entry.first) ? entry.second.size() : 0);
  });
}

struct Road {
  std::uint32_t to, length;
};

std::optional<std::uint32_t> shortest(const std::vector<std::vector<Road>> &roads, std::uint32_t goal) {
  auto isLonger = [](const Road &a, const Road &b) { return a.length != b.length ? a.length > b.length : a.to > b.to; };
  std::priority_queue<Road, std::vector<Road>, decltype(isLonger)> open(isLonger);
  std::unordered_set<std::uint32_t> settled;
  for (open.push({0, 0}); !open.empty();) {
    Road best = open.top();
    open.pop();
    if (best.to == goal) return best.length;
    if (!settled.insert(best.to).second) continue;
    for (const Road &road : roads[best.to])
      if (!settled.count(road.to)) open.push({road.to, best.length + road.length});
  }
  return std::nullopt;
}

std::size_t findRoutes() {
  std::vector<std::vector<Road>> roads(1000);
  for (auto &leaving : roads) std::generate_n(std::back_inserter(leaving), 4, [] { return Road{below(1000), below(90)}; });
  std::size_t total = 0;
  for (int trip = 0; trip < 10; ++trip) total += shortest(roads, below(1000)).value_or(0);
  return total;
}

struct Event {
  std::uint32_t time;
  std::shared_ptr<std::string> owner;
  std::function<std::size_t(const Event &)> handle;
};

std::size_t runEvents() {
  std::deque<Event> waiting;
  std::list<std::uint32_t> recent;
  std::set<std::uint32_t> seen;
  auto owner = std::make_shared<std::string>("an owner whose name is long");
  std::size_t total = 0;
  for (std::uint32_t time = 0; time < 10000; ++time) {
    if (below(4))
      waiting.push_back({time, owner, [&](const Event &event) { return std::size_t{seen.insert(event.time % 700).second}; }});
    else
      waiting.push_back({time, nullptr, [](const Event &event) { return std::to_string(event.time).size(); }});
    for (; waiting.size() > 50; waiting.pop_front()) total += waiting.front().handle(waiting.front());
    std::uint32_t key = below(24);
    if (auto found = std::find(recent.begin(), recent.end(), key); found != recent.end()) recent.erase(found);
    recent.push_front(key);
  }
  return total;
}

} // namespace

int main(int, char **argv) {
  const bool isOther = argv[1] == std::string("other");
  state = 2463534242 + isOther;
  std::size_t checksum = 0;
  for (int round = 0; round < 5; ++round) checksum += indexText() + findRoutes() + runEvents() + (isOther ? runEvents() : 0);
  std::printf("%zu\n", checksum);
}
