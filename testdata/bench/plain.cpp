// A file with no offload, whose compile is mostly headers, templates and the optimiser.
#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <vector>

int main() {
  std::istringstream text("to be or not to be is what to ask");
  std::map<std::string, int> counts;
  for (std::istream_iterator<std::string> word(text), end; word != end; ++word)
    counts[*word]++;
  std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());
  std::stable_sort(ranked.begin(), ranked.end(), [](auto &a, auto &b) { return a.second > b.second; });
  return ranked[0].first != "to" || ranked[1].first != "be" || std::lround(std::sqrt(ranked[0].second)) != 2;
}
