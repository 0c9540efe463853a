// The adapter for StackActor, after docs/protocol.md and docs/reference/messages/stack.md: JSON in, calls, JSON out.
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "stack_actor.h"

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Arrow, from_slot, to, to_slot)
NLOHMANN_JSON_SERIALIZE_ENUM(SlotType, {{SlotType::kUntyped, "untyped"},
                                        {SlotType::kTensor, "tensor"},
                                        {SlotType::kFunction, "function"}})

namespace {

Partial ReadPartial(const json &given) {
  Partial partial{given.at("function"), {}};
  for (const json &argument : given.at("arguments")) {
    if (argument.is_object())
      partial.arguments.emplace_back(std::make_shared<Partial>(ReadPartial(argument)));
    else
      partial.arguments.emplace_back(argument.get<Id>());
  }
  return partial;
}

json WritePartial(const Partial &partial) {
  json arguments = json::array();
  for (const Value &argument : partial.arguments) {
    const Id *tensor = std::get_if<Id>(&argument);
    arguments.push_back(tensor ? json(*tensor) : WritePartial(*std::get<std::shared_ptr<Partial>>(argument)));
  }
  return {{"function", partial.function}, {"arguments", arguments}};
}

std::optional<Id> ReadTensor(const json &tensor) {
  return tensor.is_null() ? std::nullopt : std::optional<Id>(tensor.get<Id>());
}

Config ReadConfig(const json &given) {
  Config config;
  given.at("slots").get_to(config.slots);
  given.at("stacked_data").get_to(config.stacked_data);
  given.at("stacked_partials").get_to(config.stacked_partials);
  for (const json &weight : given.at("weights")) config.weights.push_back(weight.at("slot"));
  for (const json &local : given.at("local_tensors")) config.local_tensors[local.at("slot")] = local.at("tensor");
  given.at("direct_controls").get_to(config.direct_controls);
  given.at("control_groups").get_to(config.control_groups);
  given.at("branch_ids").get_to(config.branch_ids);
  given.at("branch_arrows").get_to(config.branch_arrows);
  given.at("data_arrows").get_to(config.data_arrows);
  given.at("control_arrows").get_to(config.control_arrows);
  given.at("partial_arrows").get_to(config.partial_arrows);
  return config;
}

// Takes the place of the tensor store, the memory manager and the receivers.
struct Recorder : Surroundings {
  std::map<Slot, std::optional<Id>> store;
  json events = json::array();

  void SetWeight(const json &weight) { store[weight.at("slot")] = ReadTensor(weight.at("tensor")); }
  std::optional<Id> Weight(Slot slot) override { return store[slot]; }
  void Retain(Id tensor) override { events.push_back({{"kind", "retain"}, {"tensor", tensor}}); }
  void Free(const std::vector<Id> &tensors) override { events.push_back({{"kind", "free"}, {"tensors", tensors}}); }
  void SendBranch(Id to, Id branch, Id step) override {
    events.push_back({{"kind", "branch"}, {"to", to}, {"id", branch}, {"step", step}});
  }
  void SendData(const Arrow &arrow, Id tensor, Id step) override {
    events.push_back(
        {{"kind", "data"}, {"to", arrow.to}, {"to_slot", arrow.to_slot}, {"tensor", tensor}, {"step", step}});
  }
  void SendControl(Id to, Id step) override { events.push_back({{"kind", "control"}, {"to", to}, {"step", step}}); }
  void SendPartial(const Arrow &arrow, const Partial &partial, Id step) override {
    events.push_back({{"kind", "partial"},
                      {"to", arrow.to},
                      {"to_slot", arrow.to_slot},
                      {"partial", WritePartial(partial)},
                      {"step", step}});
  }
};

void Deliver(const json &message, StackActor &actor, Recorder &recorder) {
  const std::string kind = message.at("kind");
  if (kind == "weight") return recorder.SetWeight(message);
  const Id step = message.at("step");
  if (kind == "data") return actor.OnData(message.at("slot"), ReadTensor(message.at("tensor")), step);
  if (kind == "control") return actor.OnControl(message.at("sender"), step);
  if (kind == "branch") return actor.OnBranch(message.at("id"), step);
  // The sender's object dies on return, which goes further than `then_cleared` asks.
  actor.OnPartial(message.at("slot"), ReadPartial(message.at("partial")), step);
}

json Stack(const json &request) {
  Recorder recorder;
  for (const json &weight : request.at("config").at("weights")) recorder.SetWeight(weight);
  StackActor actor(ReadConfig(request.at("config")), recorder);
  json reactions = json::array();
  try {
    for (const json &message : request.at("messages")) {
      Deliver(message, actor, recorder);
      reactions.push_back({{"events", std::exchange(recorder.events, json::array())}});
    }
  } catch (const StepFailure &failure) {
    reactions.push_back({{"failed", true}, {"diagnostics", json::array({failure.what()})}});
  }
  return {{"reactions", reactions}};
}

json Hello() {
  return json::parse(R"({"name": "cpp-stack", "operations": {"stack": {"features": [
      "partials", "controls", "weights", "local-tensors", "ids-off", "steps", "reference-counts", "errors",
      "wide-ids"]}}})");
}

}  // namespace

int main() {
  for (std::string text; std::getline(std::cin, text);) {
    const json line = json::parse(text);
    json reply = {{"id", line.at("id")}};
    try {
      if (line.at("operation") == "hello")
        reply["result"] = Hello();
      else if (line.at("operation") == "stack")
        reply["result"] = Stack(line.at("request"));
      else
        reply["error"] = {{"kind", "unknown-operation"}};
    } catch (const InitError &error) {
      reply["error"] = {{"kind", "init"}, {"message", error.what()}};
    }
    std::cout << reply << std::endl;  // endl flushes, and anfcheck waits for the line.
  }
}
