"""The local backend, on real small models."""

import gc
import json
import re

import pytest

import jcbench
from jcbench import InputError
from jcbench.judging.prompt import digit_questions
from jcbench.spec.calls import Request
from jcbench.spec.models import Model
from jcbench.spec.rubric import Rubric

torch = pytest.importorskip("torch", reason="needs the 'local' extra")
transformers = pytest.importorskip("transformers")
local_model = pytest.importorskip("jcbench.backends.local.loaded_model")
local_batch = pytest.importorskip("jcbench.backends.local.batch_replies")
local_loading = pytest.importorskip("jcbench.backends.local.weights")
local_digits = pytest.importorskip("jcbench.backends.local.digits")
prefix_cache = pytest.importorskip("jcbench.backends.local.prefix_cache")

pytestmark = [pytest.mark.local, pytest.mark.xdist_group("local")]

SMOL, FLAN = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"
QUESTIONS = [
    "What is the capital of Japan?",
    "Name one drink that is served at a Japanese tea ceremony, please.",
]


@pytest.fixture(scope="module", params=[SMOL, FLAN])
def loaded(request):
    return local_model.LocalModel(Model(model=f"local/{request.param}", params={"max_tokens": 10}))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder with a real tokenizer and a two-layer network, for tests of what surrounds the model."""
    folder = tmp_path_factory.mktemp("tiny")
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=512, **sizes)
    torch.manual_seed(0)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def local(source, **more):
    return {"model": f"local/{source}", "api_base": None, "params": {"max_tokens": 3}} | more


def asking(model, text, **more):
    return Request("id", model, ({"role": "user", "content": text},), **more)


def encoded(loaded, text):
    if loaded.seq2seq:
        return loaded.tokenizer(text, return_tensors="pt")
    turns = [{"role": "user", "content": text}]
    return loaded.tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")


@pytest.mark.full
def test_a_batch_gives_what_plain_transformers_gives_one_at_a_time(loaded):
    replies = local_batch.reply_to(loaded, [asking(loaded.model, text) for text in QUESTIONS])
    for text, reply in zip(QUESTIONS, replies, strict=True):
        inputs = encoded(loaded, text)
        output = loaded.network.generate(**inputs, max_new_tokens=10, do_sample=False)[0]
        new = output[0 if loaded.seq2seq else inputs["input_ids"].shape[1] :]
        assert reply.text == loaded.tokenizer.decode(new, skip_special_tokens=True)
        assert reply.finish == ("ok" if new[-1] == loaded.tokenizer.eos_token_id else "truncated")


@pytest.mark.full
def test_digit_scores_are_the_mean_under_the_models_own_probabilities(loaded):
    digits = digit_questions(Rubric(scale=(1, 10), criteria={"good": {"question": "Is it good?"}}))
    replies = local_batch.reply_to(loaded, [asking(loaded.model, text, digits=digits) for text in QUESTIONS])
    inputs = encoded(loaded, f"{QUESTIONS[0]}\n\n{digits.questions['good']}")["input_ids"]
    chances = []
    for level in range(1, 11):
        label = loaded.tokenizer(str(level), add_special_tokens=False, return_tensors="pt")["input_ids"]
        whole = label if loaded.seq2seq else torch.cat([inputs, label], 1)
        labels = label if loaded.seq2seq else torch.cat([torch.full_like(inputs, -100), label], 1)
        with torch.no_grad():
            loss = loaded.network(input_ids=inputs if loaded.seq2seq else whole, labels=labels).loss
        chances.append(float(torch.exp(-loss * label.shape[1])))
    if not loaded.seq2seq:  # this tokenizer spells 10 as 1, 0
        chances[0] -= chances[9]
    expected = sum(level * chance for level, chance in enumerate(chances, 1)) / sum(chances)
    assert jcbench.parse_reply(replies[0].text, ["good"], (1, 10)).scores["good"] == pytest.approx(expected, abs=2e-3)


def test_a_yes_or_no_score_is_the_share_of_yes_in_either_case(loaded):
    rubric = Rubric(scale=(1, 5), criteria={"good": {"question": "Good?"}}, template="{{ answer }}", yes_no=True)
    (reply,) = local_batch.reply_to(loaded, [asking(loaded.model, "Is tea a drink?", digits=digit_questions(rubric))])
    inputs = encoded(loaded, "Is tea a drink?\n\nAnswer yes or no.")
    first = loaded.network.generate(**inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True)
    words = loaded.tokenizer(["Yes", "yes", "No", "no"], add_special_tokens=False, return_tensors="pt")["input_ids"]
    yes = float(first.logits[0][0, words[:, 0]].softmax(-1)[:2].sum())
    assert jcbench.parse_reply(reply.text, ["good"], (1, 5)).scores["good"] == pytest.approx(1 + 4 * yes, abs=1e-3)


LAYERS = {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 4}
EXPERTS = {"num_local_experts": 2, "num_experts_per_tok": 1}
GRANITE = EXPERTS | {"position_embedding_type": "rope", "mamba_n_heads": 4, "mamba_d_state": 4, "mamba_chunk_size": 8}
LONGROPE = {"rope_type": "longrope", "rope_theta": 1e4, "short_factor": [1.0] * 4, "long_factor": [9.0] * 4}
SHARING = {family: {} for family in prefix_cache.FAMILIES} | {
    "mistral": {"sliding_window": None},
    "mixtral": EXPERTS,
    "granitemoehybrid": GRANITE | {"layer_types": ["attention", "attention"]},
    "qwen3_moe": {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 16},
}
NOT_SHARING = {
    "gemma3_text": LAYERS,
    "gpt_oss": LAYERS | EXPERTS,
    "granitemoehybrid": GRANITE | {"layer_types": ["mamba", "attention"]},
    "mistral": {"sliding_window": 32},
    "nemotron_h": {
        "hybrid_override_pattern": "M*",
        **{"mamba_num_heads": 4, "mamba_head_dim": 8, "ssm_state_size": 4, "n_groups": 1, "chunk_size": 8},
    },
    "phi3": {"rope_parameters": LONGROPE, "original_max_position_embeddings": 50},
    "rwkv": {},  # takes a mask and ignores it
}
ALIKE = ["Tea is green", "Tea is green, and bitter when it is made too hot.", "Tea is green", "Tea? No.", "Why?"]


@pytest.fixture(scope="module")
def letters():
    """A tokenizer so small that a network for it costs nothing to build."""
    symbols = ["<end>", "Ġ", "Ċ", *map(chr, range(33, 127))]
    vocabulary = {symbol: at for at, symbol in enumerate(symbols)}
    ends = dict.fromkeys(["eos_token", "bos_token", "unk_token"], "<end>")
    tokenizer = transformers.GPT2Tokenizer(vocab=vocabulary, merges=[], **ends)
    tokenizer.chat_template = "{{ messages[0].content }}"
    return tokenizer


@pytest.fixture
def untrained(letters, monkeypatch):
    def build(family, settings=None, kind=None, **params):
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "vocab_size": len(letters)}
        heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
        ids = {"pad_token_id": None, "bos_token_id": 0, "eos_token_id": 0}
        # With the usual small weights, the context would hardly change a score.
        config = transformers.AutoConfig.for_model(
            family, initializer_range=0.3, **sizes, **heads, **ids, **settings or {}
        )
        torch.manual_seed(0)
        network = (kind or transformers.AutoModelForCausalLM.from_config)(config).eval()
        monkeypatch.setattr(local_model, "load", lambda _: (network, letters))
        return local_model.LocalModel(Model(model="local/untrained", params={"max_tokens": 5} | params))

    return build


def two_criteria(high=5):
    return digit_questions(Rubric(scale=(1, high), criteria={name: {"question": name} for name in ("Good?", "Fine?")}))


def plain_text(loaded, text, **more):
    inputs = encoded(loaded, text)
    output = loaded.network.generate(**inputs, max_new_tokens=loaded.model.max_tokens, do_sample=False, **more)
    return loaded.tokenizer.decode(output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)


@torch.no_grad()
def plain_score(loaded, text, high):
    def chances(start):
        return loaded.network(**encoded(loaded, text + start), use_cache=False).logits[0, -1].double().softmax(-1)

    zero, *digits = loaded.tokenizer.convert_tokens_to_ids(list("0123456789"))
    mass = chances("")[digits[:high]]
    if high == 10:
        ten = mass[:1] * chances("1")[zero]
        mass = torch.cat([mass[:1] - ten, mass[1:], ten])
    return float(mass @ torch.arange(1.0, high + 1).double() / mass.sum())


def check_against_the_plain_loop(loaded, high=5):
    digits = two_criteria(high)
    answers = local_batch.reply_to(loaded, [asking(loaded.model, text) for text in ALIKE])
    verdicts = local_batch.reply_to(loaded, [asking(loaded.model, text, digits=digits) for text in ALIKE])
    assert [reply.text for reply in answers] == [plain_text(loaded, text) for text in ALIKE]
    found = [verdict["score"] for reply in verdicts for verdict in json.loads(reply.text).values()]
    prompts = [f"{text}\n\n{question}" for text in ALIKE for question in digits.questions.values()]
    assert found == pytest.approx([plain_score(loaded, prompt, high) for prompt in prompts], abs=1e-4)
    assert max(found) - min(found) > 0.01


@pytest.mark.parametrize("family", SHARING)
def test_sharing_beginnings_changes_no_text_and_no_score(untrained, family):
    loaded = untrained(family, SHARING[family])
    assert loaded.shares
    check_against_the_plain_loop(loaded, 10)


@pytest.mark.parametrize("family", NOT_SHARING)
def test_windows_and_recurrent_states_are_not_shared_and_stay_right(untrained, family):
    loaded = untrained(family, NOT_SHARING[family])
    assert not loaded.shares
    with torch.no_grad():
        assert loaded.can_batch(100) == (family not in ("phi3", "rwkv"))
    check_against_the_plain_loop(loaded)


def test_remote_code_that_drops_the_mask_gets_one_prompt_at_a_time(untrained):
    class Remote(transformers.LlamaForCausalLM):
        def forward(self, input_ids, attention_mask=None, **more):
            return super().forward(input_ids, **more)

    loaded = untrained("llama", kind=Remote)
    assert not loaded.shares
    check_against_the_plain_loop(loaded)


def tokens_read(loaded):
    shapes = []
    loaded.network.get_input_embeddings().register_forward_pre_hook(lambda _, given: shapes.append(given[0].shape))
    return shapes


def test_a_shared_token_is_read_once_and_a_pass_holds_no_more_than_a_padded_batch(untrained):
    loaded, digits = untrained("llama"), two_criteria()
    shapes = tokens_read(loaded)
    local_batch.reply_to(loaded, [asking(loaded.model, "Tea is green. " * 9 + end, digits=digits) for end in "ab"])
    prompts = [f"{'Tea is green. ' * 9}{end}\n\n{question}" for end in "ab" for question in digits.questions.values()]
    assert shapes == [(1, len({prompt[: cut + 1] for prompt in prompts for cut in range(len(prompt))}))]
    shapes.clear()
    local_batch.reply_to(loaded, [asking(loaded.model, "Tea is green. " * 9 + "a", digits=digits)])
    assert shapes == [(1, len(prompts[0])), (1, len(digits.questions["Fine?"]))]


def test_a_pass_takes_over_the_beginning_that_the_one_before_it_read(untrained, monkeypatch):
    loaded = untrained("llama")
    for name, module, value in (("_CPU_TOKENS", prefix_cache, 50), ("_ROWS", local_digits, 1)):
        with monkeypatch.context() as patch:
            patch.setattr(module, name, value)
            check_against_the_plain_loop(loaded, 10)


def test_finished_rows_leave_the_batch_and_the_others_go_on_unchanged(untrained, monkeypatch):
    monkeypatch.setattr(prefix_cache, "_GROWTH", 3)
    stops = list("aeiou")
    loaded = untrained("llama", max_tokens=30, stop=stops, repetition_penalty=1.5)
    whole = [plain_text(loaded, text, repetition_penalty=1.5) for text in ALIKE]
    shapes = tokens_read(loaded)
    replies = local_batch.reply_to(loaded, [asking(loaded.model, text) for text in ALIKE])
    assert [reply.text for reply in replies] == [re.split("|".join(stops), text)[0] for text in whole]
    assert len(ALIKE) > shapes[1][0] > shapes[-1][0]


def test_running_out_of_memory_in_a_shared_pass_leaves_the_model_usable(untrained):
    def cramped(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    loaded = untrained("llama")
    with loaded.network.model.norm.register_forward_hook(cramped):
        for digits in (None, two_criteria()):
            with pytest.raises(local_batch.OutOfMemory):
                local_batch.reply_to(loaded, [asking(loaded.model, text, digits=digits) for text in ALIKE])
    check_against_the_plain_loop(loaded)


@pytest.mark.full
def test_real_models_answer_and_judge_and_a_second_run_loads_nothing(study, db, monkeypatch):
    answerer = local(SMOL, params={"max_tokens": 40, "stop": [".", " the"]})
    path = study(["a"], ["j"], 2, {"a": answerer, "j": local(FLAN, scoring="digits")}, rubric="brief")
    assert jcbench.run(path, db).left == 0
    assert jcbench.sql(db, "SELECT count(*) AS n FROM scores WHERE score BETWEEN 1 AND 5")["n"][0] == 2
    monkeypatch.setattr(local_model, "load", None)
    assert jcbench.run(path, db).sent == 0


@pytest.mark.full
def test_models_take_turns_and_batches_halve_when_memory_runs_out(study, db, tiny, monkeypatch):
    batches, in_memory, generate = [], [], local_batch.generate

    def cramped(self, batch):
        batches.append([self.order(request) for request in batch])
        in_memory.append(
            sum(
                type(found) is local_model.LocalModel and found.model.revision is not None for found in gc.get_objects()
            )
        )
        if len(batch) > 3:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return generate(self, batch)

    monkeypatch.setattr(local_batch, "generate", cramped)
    models = {name: local(tiny, revision=name) for name in "ab"}
    assert jcbench.run(study(["a", "b"], [], 12, models), db).sent == 24
    assert [len(batch) for batch in batches] == [12, 6, 3, 3, 3, 3] * 2
    assert batches[0] == sorted(batches[0], reverse=True) != sorted(batches[0])
    assert set(in_memory) == {1}


def test_sampling_is_seeded_per_request_and_repeats_differ(tiny):
    sampler = local_model.LocalModel(Model(model=f"local/{tiny}", params={"max_tokens": 5, "temperature": 1}))
    first, second = (asking(sampler.model, "Hello", repeat=repeat) for repeat in range(2))
    together = local_batch.reply_to(sampler, [first, second])
    assert together[0].text != together[1].text
    assert local_batch.reply_to(sampler, [second])[0].text == together[1].text


def test_a_prompt_beyond_the_context_fails_alone(tiny):
    small = local_model.LocalModel(Model(model=f"local/{tiny}", params={"max_tokens": 2}))
    long, short = local_batch.reply_to(small, [asking(small.model, "word " * 600), asking(small.model, "Hello")])
    assert (long.finish, short.finish) == ("error", "truncated")


def test_templates_that_drop_system_text_or_open_a_thought(tiny):
    odd = local_model.LocalModel(Model(model=f"local/{tiny}", params={"max_tokens": 2}))
    odd.tokenizer.chat_template = "{{ messages[-1].content }}<think>\n"
    messages = ({"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"})
    assert odd.render(messages).startswith("Be brief.\n\nWhy?")
    assert local_batch.reply_to(odd, [Request("id", odd.model, messages)])[0].text.startswith("<think>")


@pytest.mark.full
def test_an_adapter_changes_the_answers_and_retraining_it_makes_new_calls(study, db, tiny, tmp_path):
    import peft

    def train(seed):
        torch.manual_seed(seed)
        config = peft.LoraConfig(target_modules=["v_proj", "o_proj"], init_lora_weights=False, lora_alpha=500)
        network = transformers.AutoModelForCausalLM.from_pretrained(tiny)
        peft.get_peft_model(network, config).save_pretrained(tmp_path / "lora")

    train(1)
    path = study(["base", "tuned"], [], 1, {"base": local(tiny), "tuned": local(tiny, adapter="lora")})
    assert jcbench.run(path, db).sent == 2
    assert jcbench.sql(db, "FROM answers")["text"].nunique() == 2
    train(2)
    assert jcbench.run(path, db).sent == 1


@pytest.mark.full
def test_remote_code_runs_only_where_the_study_allows_it(study, db, tmp_path, monkeypatch):
    monkeypatch.setattr(transformers.dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.syspath_prepend(tmp_path / "modules")
    folder, mark = tmp_path / "custom", tmp_path / "ran"
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    code = f"import transformers\nopen({str(mark)!r}, 'w')\nclass Config(transformers.PretrainedConfig): pass"
    (folder / "own.py").write_text(code)
    with pytest.raises(InputError, match="trust_remote_code = true"):
        jcbench.run(study(["a"], [], models={"a": local("custom")}), db)
    assert not mark.exists()
    jcbench.run(study(["a"], [], models={"a": local("custom", trust_remote_code=True)}), db)
    assert mark.exists()


@pytest.mark.full
def test_a_local_model_that_cannot_be_had_is_refused_before_any_call(study, server, db):
    with pytest.raises(InputError, match=r"\[models.j\].*cannot be loaded"):
        jcbench.run(study(models={"j": local("./no/such/folder")}), db)
    assert not server.taken()


@pytest.mark.parametrize(("cuda", "mps", "device"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_the_best_device_is_chosen(monkeypatch, cuda, mps, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert local_loading.best_device() == device


@pytest.mark.full
def test_jamcqa_runs_in_both_protocols_and_the_official_one_is_a_plain_completion(shared, study, db):
    settings = {"source": str(shared / "data/jamcqa-dev"), "protocol": ["poster", "official"]}
    models = {"a": local(SMOL, params={"max_tokens": 6})}
    jcbench.run(study(["a"], None, items="jamcqa", jamcqa=settings, models=models), db, limit=2)
    calls = jcbench.sql(db, "FROM calls")
    [(request, reply)] = [
        (r, text) for r, text in zip(map(json.loads, calls["request"]), calls["reply"], strict=True) if "plain" in r
    ]
    tokenizer, network = (
        transformers.AutoTokenizer.from_pretrained(SMOL),
        transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype="float32"),
    )
    inputs = tokenizer(request["messages"][0]["content"], return_tensors="pt")
    new = network.generate(**inputs, max_new_tokens=6, do_sample=False)[0, inputs["input_ids"].shape[1] :]
    assert (len(calls), reply) == (2, tokenizer.decode(new).partition("\n")[0])
