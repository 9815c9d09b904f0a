#include "json.hpp"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "core/settings.hpp"
#include "plan/describe.hpp"
#include "plan/selector.hpp"

namespace anygemm::cli {
namespace {

using Json = nlohmann::ordered_json;

void print(const Json& document) {
  // File names need not be UTF-8.
  std::puts(document.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

const char* kind_of(Exit exit) {
  switch (exit) {
    case Exit::success: return "success";
    case Exit::wrong_result: return "wrong_result";
    case Exit::usage: return "usage";
    case Exit::bad_input: return "bad_input";
    case Exit::cannot_write: return "cannot_write";
    case Exit::no_device: return "no_device";
    case Exit::out_of_memory: return "out_of_memory";
    case Exit::device_failure: return "device_failure";
    case Exit::cannot_execute: return "cannot_execute";
    case Exit::not_found: return "not_found";
    case Exit::internal: break;
  }
  return "internal";
}

Json json_of(const DeviceInfo& device) {
  return {{"label", plan::label_of(device)},
          {"backend", device.backend},
          {"index", device.index},
          {"name", device.name},
          {"uuid", device.uuid},
          {"pci", device.pci},
          {"memory_bytes", device.memory_bytes},
          {"architecture", device.architecture},
          {"processors", device.processors}};
}

Json json_of(const Extent& size) { return {{"m", size.m}, {"n", size.n}, {"k", size.k}, {"batch", size.batch}}; }

Json json_of(const Report& report) {
  return {{"gpus", report.gpus},
          {"route", name_of(report.route)},
          {"moduli", report.moduli},
          {"refused_entries", report.refused_entries},
          {"workspace_bytes", report.workspace_bytes},
          {"staged_bytes", report.staged_bytes}};
}

Json json_of(const BenchCase& product, const Measurement& measurement) {
  return {{"seconds", measurement.seconds},
          {"first_seconds", measurement.first_seconds},
          {"tflops", product.tflops(measurement)},
          {"rms_error", measurement.errors.rms},
          {"worst_error", measurement.errors.worst}};
}

Json joined(Json object, const Json& more) {
  object.update(more);
  return object;
}

Json json_of(const BenchCase& product) {
  return {
      {"type", name_of(product.type)}, {"size", json_of(product.size)}, {"trans", product.transpositions.letters()}};
}

Json json_of(const BenchRow& row) {
  return joined(json_of(row.product), {{"anygemm", json_of(row.product, row.ours)},
                                       {"vendor", json_of(row.product, row.vendor)},
                                       {"speedup", row.speedup()},
                                       {"report", json_of(row.report)},
                                       {"samples", row.samples},
                                       {"error_bound", row.bound},
                                       {"passed", row.passed()}});
}

Json json_of(const GridShape& grid) { return {{"rows", grid.rows}, {"cols", grid.cols}}; }

Json json_of(const Blocks& blocks, const Traffic& traffic) {
  return {{"blocks", format_blocks(blocks)},
          {"scheme", traffic.scheme},
          {"steps", traffic.steps},
          {"buffer_bytes", traffic.buffer_bytes},
          {"exchanged_bytes", {{"most", traffic.most_bytes}, {"total", traffic.total_bytes}}}};
}

Json json_of(const GridBenchResult& result) {
  const auto timed = [&](const Measurement& measurement, const Report& report) {
    const std::optional<double> speedup = result.speedup(measurement);
    return joined(json_of(result.product, measurement),
                  {{"speedup", speedup ? Json(*speedup) : Json()}, {"report", json_of(report)}});
  };
  Json layouts = Json::array();
  for (const GridBenchRow& row : result.layouts) {
    layouts.push_back(joined(json_of(row.blocks, row.traffic), timed(row.measurement, row.report)));
    layouts.back()["transport"] = row.transport;
  }
  return joined(json_of(result.product),
                {{"one_rank", result.one_rank ? timed(*result.one_rank, result.one_rank_report) : Json()},
                 {"layouts", layouts},
                 {"samples", result.samples},
                 {"error_bound", result.bound},
                 {"passed", result.passed()}});
}

Json json_of(const GridExplanation::Row& row) {
  return joined(json_of(row.blocks, row.traffic), {{"tile", json_of(row.tile)}, {"operand_bytes", row.operand_bytes}});
}

/// Null for what was not weighed.
Json estimate(double seconds) { return seconds > 0 ? Json(seconds) : Json(); }

Json json_of(const plan::Feed& feed, const plan::Flow& flow) {
  return {{"source", plan::name_of(feed.source)}, {"packed", feed.packed}, {"slots", flow.slots}};
}

Json json_of(const plan::Share& share) {
  const plan::Plan& plan = share.plan;
  const plan::Problem& problem = plan.problem;
  const plan::Schedule& schedule = plan.schedule;
  return {{"gpu", share.gpu < 0 ? Json() : Json(share.gpu)},
          {"origin", json_of(share.origin)},
          {"size", json_of(problem.size)},
          {"operands",
           {{"a", json_of(problem.a, schedule.a)},
            {"b", json_of(problem.b, schedule.b)},
            {"c", json_of(problem.c, schedule.c)}}},
          {"reads_c", problem.reads_c},
          {"route", name_of(plan.route)},
          {"reason", plan::describe(plan.reason)},
          {"block", json_of(schedule.block)},
          {"steps", schedule.steps()},
          {"workspace_bytes", plan.workspace.bytes},
          {"staged_bytes", plan::staged_bytes(plan)},
          {"estimated_seconds", {{"vendor", plan.vendor_seconds}, {"residue", estimate(plan.residue_seconds)}}}};
}

Json json_of(const DeviceList::Entry& entry) {
  Json device = json_of(entry.info);
  device["selected"] = entry.selected;
  device["estimated_rates"] = {{"fp64", entry.rates.fp64},          {"fp32", entry.rates.fp32},
                               {"own_int8", entry.rates.own_int8},  {"vendor_int8", entry.rates.vendor_int8},
                               {"memory", entry.rates.memory},      {"link", entry.rates.link},
                               {"host_copy", entry.rates.host_copy}};
  return device;
}

template <class Item>
Json json_of(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(json_of(item));
  return array;
}

template <class Result>
Json json_of(const std::vector<DeviceInfo>& devices, const BenchRequest& request, const std::vector<Result>& results) {
  return {{"devices", json_of(devices)}, {"operands", word_for(request.operands)},
          {"seconds", *request.seconds}, {"rounds", request.rounds},
          {"phi", request.phi},          {"seed", request.seed},
          {"results", json_of(results)}, {"passed", std::ranges::all_of(results, &Result::passed)}};
}

}  // namespace

void print_json(const std::vector<DeviceInfo>& devices, const BenchRequest& request,
                const std::vector<BenchRow>& rows) {
  print(json_of(devices, request, rows));
}

void print_json(const std::vector<DeviceInfo>& devices, const BenchRequest& request,
                const std::vector<GridBenchResult>& results) {
  print(joined({{"grid", json_of(*request.grid)}}, json_of(devices, request, results)));
}

void print_json(const GridExplanation& explanation) {
  print(joined(json_of(explanation.product), {{"model", true},
                                              {"grid", json_of(explanation.grid)},
                                              {"device", json_of(explanation.device)},
                                              {"budget_bytes", explanation.budget},
                                              {"layouts", json_of(explanation.layouts)}}));
}

void print_json(const MultiplyResult& result) {
  print({{"devices", json_of(result.devices)},
         {"output", result.output},
         {"type", name_of(result.type)},
         {"size", json_of(result.size)},
         {"seconds", result.seconds},
         {"report", json_of(result.report)}});
}

void print_json(const Product& product, const Explanation& explanation) {
  const plan::Decision& decision = explanation.decision;
  print({{"devices", json_of(explanation.devices)},
         {"type", name_of(product.a.type)},
         {"size", json_of(product.size())},
         {"budget_bytes", explanation.budget},
         {"estimated_seconds", {{"cpu", estimate(decision.cpu_seconds)}, {"gpu", estimate(decision.gpu_seconds)}}},
         {"shares", json_of(decision.shares)}});
}

void print_json(const DeviceList& list) {
  print({{"selector", list.selector},
         {"selection_error", list.selection_error ? Json(*list.selection_error) : Json()},
         {"devices", json_of(list.entries)},
         {"notes", list.notes}});
}

void print_json(const Failure& failure) {
  print({{"error", {{"kind", kind_of(failure.exit())}, {"exit_code", failure.exit()}, {"message", failure.what()}}}});
}

void print_json(const char* key, const std::string& text) { print({{key, text}}); }

}  // namespace anygemm::cli
