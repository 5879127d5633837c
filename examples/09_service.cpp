// Lesson 9: a service that reads its operator from a config. It continues each key's state from
// batch to batch, reloads the config, and keeps the old operator when the new one is bad.
#include <scanjit/scanjit.hpp>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <vector>

namespace {

/// Smooths the readings of sensors, with an operator from one `double` to another.
class Service {
 public:
  explicit Service(std::filesystem::path config) : config_(std::move(config)), current_(load()) {}

  /// The state stays, so the new operator goes on from where the old one was.
  bool reload() {
    try {
      current_ = load();
      return true;
    } catch (const scanjit::Error& error) {
      std::cout << "Keeping the old operator.\n" << error.what() << '\n';
      return false;
    }
  }

  std::vector<double> process(const std::vector<std::string>& sensors,
                              const std::vector<double>& readings) {
    // Each sensor has a dense id, which is its row in the state. A new one has not started.
    std::vector<std::size_t> ids;
    for (const std::string& sensor : sensors) {
      ids.push_back(ids_.try_emplace(sensor, ids_.size()).first->second);
    }
    level_.resize(ids_.size());
    started_.resize(ids_.size());
    std::vector<double> smooth(readings.size());
    current_.scan.run(request(current_.entry, ids, readings, smooth)).wait();
    return smooth;
  }

 private:
  struct Loaded {
    scanjit::ConfigEntry entry;
    scanjit::Scan scan;
  };

  Loaded load() {
    const scanjit::ConfigEntry entry = scanjit::load_config(config_).front();
    const scanjit::Scan scan = entry.compile(engine_);
    // An operator that does not suit the service's columns fails here, and not in a batch.
    std::vector<double> none;
    scan.prepare(request(entry, std::vector<std::size_t>{}, none, none));
    return {entry, scan};
  }

  /// The state is updated in place. Sensors that the batch lacks keep theirs.
  scanjit::Request request(const scanjit::ConfigEntry& entry, scanjit::Column ids,
                           scanjit::Column readings, scanjit::MutableColumn smooth) {
    const scanjit::MutableColumn started(scanjit::Type::Bool, started_.data(), started_.size());
    return {
        .inputs = {{"reading", readings}},
        .outputs = {{"out", smooth}},
        .segments = scanjit::Segments::ids(ids, level_.size()),
        .parameters = entry.parameters,
        .initial_state = {{"out", scanjit::Column(level_)}, {"started", scanjit::Column(started)}},
        .final_state = {{"out", level_}, {"started", started}}};
  }

  scanjit::Engine engine_;
  std::filesystem::path config_;
  std::map<std::string, std::size_t> ids_;
  std::vector<double> level_;
  std::vector<std::uint8_t> started_;
  Loaded current_;
};

void write_config(const std::filesystem::path& path, const std::string& source, double k) {
  std::ofstream(path) << "[operators.smooth]\n"
                      << "source = '" << source << "'\n"
                      << "start = 'first'\n"
                      << "set = { k = " << k << " }\n";
}

}  // namespace

int main() {
  std::string folder = std::filesystem::temp_directory_path() / "scanjit-service-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return EXIT_FAILURE;
  const std::filesystem::path config = folder + "/service.toml";

  write_config(config, "acc + k * (reading - acc)", 0.5);
  Service service(config);
  bool right = service.process({"a", "b", "a"}, {8, 100, 4}) == std::vector<double>{8, 100, 6};
  right &= service.process({"c", "a"}, {1, 2}) == std::vector<double>{1, 4};

  // A syntax error, and then a column that the service does not have.
  write_config(config, "acc + k * (reading - ", 0.25);
  right &= !service.reload();
  write_config(config, "acc + k * (price - acc)", 0.25);
  right &= !service.reload();
  right &= service.process({"b"}, {80}) == std::vector<double>{90};

  write_config(config, "acc + k * (reading - acc)", 0.25);
  right &= service.reload();
  right &= service.process({"b", "a"}, {50, 8}) == std::vector<double>{80, 5};

  std::filesystem::remove_all(folder);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
