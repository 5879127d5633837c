// The suites over plain float rows: segment lengths, segment forms and outputs, and small inputs.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "tests/benchmarks/measure.hpp"

namespace scanjit::bench {
namespace {

Scan compile_compaction(const Session& session) {
  return session.engine().compile(
      fmt::format("int step(int, int i) {{ return i; }} bool keep(int value) {{ return "
                  "unsigned(value) < {}u; }}",
                  kKeptBelow));
}

Case& time_compaction(Session& session, const Scan& scan, Dataset& data) {
  const Problem problem = data.problem();
  const Request request{.inputs = {{"i", {Type::Int32, problem.input, problem.rows}}},
                        .outputs = {{"out", {Type::Int32, problem.output, problem.rows}}}};
  if (const std::size_t kept = data.expect_kept(); scan.run(request).rows() != kept) {
    throw std::runtime_error("compaction kept the wrong number of rows");
  }
  return session.time({.workload = "compaction", .shape = "3/4 kept"}, scan, request, data,
                      {cub_select(problem)});
}

}  // namespace

void time_shapes(Session& session) {
  Dataset& data = session.dataset();
  for (const Shape& shape : session.selection().shapes) {
    data.divide(draw_offsets(shape, session.selection().rows));
    for (const Workload& workload : all_workloads()) {
      if (std::ranges::count(session.selection().operators, workload.name, &Recipe::name) == 0)
        continue;
      data.expect(workload);
      session.time(
          {.workload = workload.name, .shape = shape.name, .tolerance = workload.tolerance},
          session.engine().compile(workload.source), request_for(data.problem()), data,
          workload.peers(data.problem()));
    }
  }
}

void time_forms(Session& session) {
  Dataset& data = session.dataset();
  const Workload sum = all_workloads().front();
  const Scan scan = session.engine().compile(sum.source);
  const auto time = [&](const std::string& shape, const Request& request,
                        const std::vector<Peer>& peers = {}) {
    session.time({.workload = sum.name, .shape = shape, .tolerance = sum.tolerance}, scan, request,
                 data, peers);
  };

  for (const Shape& shape : session.selection().shapes) {
    if (shape.name != "32" && shape.name != "4096") continue;
    data.divide(draw_offsets(shape, session.selection().rows));
    data.expect(sum);
    const Problem problem = data.problem();
    const std::vector<Peer> peers = sum.peers(problem);
    Request request = request_for(problem);
    request.segments = Segments::runs({problem.keys, problem.rows});
    time("runs of keys, " + shape.name, request, {peers[1]});
    request.segments = Segments::ranges({problem.offsets, problem.segments},
                                        {problem.offsets + 1, problem.segments});
    time("begin and end, " + shape.name, request, {peers[0]});

    request = request_for(problem);
    request.inputs[0].column = request.outputs[0].column;
    time("in place, " + shape.name, request);

    request = request_for(problem);
    request.direction = Direction::Reverse;
    data.expect(sum, Direction::Reverse);
    time("reverse, " + shape.name, request);
  }

  for (const std::size_t channels : {8, 256, 4096, 65536}) {
    Problem problem = data.problem();
    problem.rows -= problem.rows % channels;
    Request request = request_for(problem);
    request.segments = Segments::axis({problem.rows / channels, channels}, 0);
    data.expect_sums_by_channel(channels);
    time(fmt::format("[time, {}]", channels), request);
  }
  time_compaction(session, compile_compaction(session), data);
}

void time_small(Session& session) {
  const Workload sum = all_workloads().front();
  const Scan scan = session.engine().compile(sum.source);
  const Scan compaction = compile_compaction(session);
  for (const std::size_t rows :
       {1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, (1 << 20) - 3, 1 << 20}) {
    Dataset data(rows);
    const Problem problem = data.problem();
    Request request = request_for(problem);
    request.segments = {};
    std::vector<float> output(rows);
    const auto add_loop = [&](Case& row, const std::function<void()>& loop) {
      if (session.selection().peers)
        row.peers.push_back({.route = "CPU loop", .ms = median_host_ms(loop)});
    };

    data.expect(sum);
    add_loop(session.time({.workload = sum.name, .shape = "one", .tolerance = sum.tolerance}, scan,
                          request, data, {cub_scan(problem), thrust_scan(problem)}),
             [&] { std::partial_sum(data.input().begin(), data.input().end(), output.begin()); });
    add_loop(time_compaction(session, compaction, data), [&] {
      std::size_t kept = 0;
      for (const float value : data.input()) {
        output[kept] = value;
        kept += std::bit_cast<std::uint32_t>(value) < kKeptBelow ? 1 : 0;
      }
    });
  }
}

}  // namespace scanjit::bench
