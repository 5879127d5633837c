// Lesson 9: a service that reads its operator from a config. It continues each key's state from
// batch to batch and across a restart, reloads the config, and keeps the old operator when the new
// one is bad.
#include <scanjit/scanjit.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

/// Smooths the readings of sensors, with an operator from one `double` to another.
class Service {
 public:
  explicit Service(const std::filesystem::path& folder)
      : config_(folder / "service.toml"),
        saved_(folder / "state.csv"),
        stream_(engine_, checked_entry()) {
    if (std::filesystem::exists(saved_)) stream_.load(saved_);
  }

  std::vector<double> process(const std::vector<std::string>& sensors,
                              const std::vector<double>& readings) {
    std::vector<double> smooth(readings.size());
    stream_.push(
        {.keys = sensors, .inputs = {{"reading", readings}}, .outputs = {{"out", smooth}}});
    return smooth;
  }

  /// The state stays, so the new operator goes on from where the old one was.
  bool reload() {
    try {
      stream_.set_operator(engine_, checked_entry());
      return true;
    } catch (const scanjit::Error& error) {
      std::cout << "Keeping the old operator.\n" << error.what() << '\n';
      return false;
    }
  }

  void save() const { stream_.save(saved_); }

 private:
  /// An operator that does not suit the service's columns fails here, and not in a batch.
  [[nodiscard]] scanjit::ConfigEntry checked_entry() const {
    scanjit::ConfigEntry entry = scanjit::load_config(config_).front();
    std::vector<double> none;
    scanjit::Stream(engine_, entry)
        .prepare({.keys = std::vector<std::string>{},
                  .inputs = {{"reading", none}},
                  .outputs = {{"out", none}}});
    return entry;
  }

  scanjit::Engine engine_;
  std::filesystem::path config_;
  std::filesystem::path saved_;
  scanjit::Stream stream_;
};

void write_config(const std::string& folder, const std::string& source, double k) {
  std::ofstream(folder + "/service.toml") << "[operators.smooth]\n"
                                          << "source = '" << source << "'\n"
                                          << "start = 'first'\n"
                                          << "by = 'sensor'\n"
                                          << "set = { k = " << k << " }\n";
}

}  // namespace

int main() {
  std::string folder = std::filesystem::temp_directory_path() / "scanjit-service-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return EXIT_FAILURE;

  write_config(folder, "acc + k * (reading - acc)", 0.5);
  Service service(folder);
  bool right = service.process({"a", "b", "a"}, {8, 100, 4}) == std::vector<double>{8, 100, 6};
  right &= service.process({"c", "a"}, {1, 2}) == std::vector<double>{1, 4};

  // A syntax error, and then a column that the service does not have.
  write_config(folder, "acc + k * (reading - ", 0.25);
  right &= !service.reload();
  write_config(folder, "acc + k * (price - acc)", 0.25);
  right &= !service.reload();
  right &= service.process({"b"}, {80}) == std::vector<double>{90};

  write_config(folder, "acc + k * (reading - acc)", 0.25);
  right &= service.reload();
  right &= service.process({"b", "a"}, {50, 8}) == std::vector<double>{80, 5};

  service.save();
  Service restarted(folder);
  right &= restarted.process({"b", "d"}, {40, 7}) == std::vector<double>{70, 7};

  std::filesystem::remove_all(folder);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
