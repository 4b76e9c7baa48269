"""`mcp-gate init`: a commented policy, a first lockfile and the files for GitHub. It overwrites nothing."""

import os
from collections.abc import Iterator
from pathlib import Path

from gate.basics.phrases import code, count, names
from gate.commands.lock import lock
from gate.engine.load import load
from gate.engine.next_step import with_next_step
from gate.engine.paths import find_root
from gate.engine.plan import may_start
from gate.engine.project import Project
from gate.model.finding import cannot
from gate.model.options import Options
from gate.model.origin import OriginKind
from gate.model.result import Result
from gate.policy import model as policy
from gate.scaffold import code_owners, github_files, overview, policy_text, siblings
from gate.scaffold.draft import Draft, draft_policy
from gate.system import files
from gate.system.files import absolute


def run(options: Options) -> Result:
    path = absolute(options.policy) if options.policy else find_root(options) / policy.FILE_NAME
    _require_what_workflows_read(options, path)
    uses = github_files.action(options.action, options.runner) if options.github else ""
    owners = code_owners.checked_owners(options.owner)

    if os.path.lexists(path):
        done, steps = [_kept(path)], []
    else:
        draft = draft_policy(options, path.parent)
        done = [_create(path, policy_text.render(draft)), *_about(draft)]
        steps = list(_policy_steps(draft))
    project = load(options._replace(policy=str(path), config=()))
    # The policy has the rest of the options now.
    later = Options("lock", policy=options.policy, extends=options.extends, lockfile=options.lockfile)
    commands = _next_commands(project, later)
    result = _first_lock(project, Result("init", next_command=next(iter(commands))), later)
    done += result.notes
    steps += [f"Run {code(command)}, which {purpose}." for command, purpose in commands.items()]
    if options.github:
        top = files.repository_of(project.root) or project.root
        workflows = dict(github_files.templates(top, project.root, uses))
        done += [_create(target, text) for target, text in workflows.items()]
        owned = code_owners.extended(top, [*_guarded(project), *workflows], owners)
        done += _save_owners(owned)
        if options.extends:
            steps.append(f"In both workflows, give the action {names(options.extends)} as its input `extends`.")
        steps += _github_steps(uses, owned)
    else:
        steps.append("Commit these files, and run `mcp-gate check` in CI. `mcp-gate init --github` sets that up.")

    result = result._replace(notes=[*done, *(f"Step {number}: {step}" for number, step in enumerate(steps, 1))])
    return result if options.verbose or options.format in ("json", "sarif") else overview.condensed(result)


def _require_what_workflows_read(options: Options, path: Path) -> None:
    if options.runner and not options.github:
        raise cannot("`--runner` chooses the action of the workflows that `--github` writes", "add `--github`")
    if options.github and (path.name != policy.FILE_NAME or options.lockfile):
        raise cannot(
            f"the workflows read {code(policy.FILE_NAME)}, and the lockfile beside it",
            "keep those names, or write the workflow yourself with the inputs `policy` and `lockfile`",
        )


def _first_lock(project: Project, unlocked: Result, later: Options) -> Result:
    if project.lock_content is not None:
        return unlocked._replace(notes=[_kept(project.lock_path)])
    if project.options.offline:
        return unlocked
    return with_next_step(lock(project, first=True)._replace(next_command=unlocked.next_command), later)


def _kept(path: Path) -> str:
    return f"Kept {code(files.shown(path))}, which was there."


def _create(path: Path, text: str) -> str:
    if os.path.lexists(path):
        return _kept(path)
    files.replace(path, text.encode())
    return f"Wrote {code(files.shown(path))}."


def _about(draft: Draft) -> Iterator[str]:
    yield f"It gates {names(draft.configs, 20)}."
    yield from (f"Left out, since it cannot be read: {finding.message}." for finding in draft.problems)
    for why in dict.fromkeys(draft.recorded.values()):
        own = [name for name, reason in draft.recorded.items() if reason == why]
        yield f"{names(own, 20)} {'is' if len(own) == 1 else 'are each'} `recorded`: {why}."


def _policy_steps(draft: Draft) -> Iterator[str]:
    for host, release in draft.releases.items():
        if not release:
            yield f"Set {code(host + ':')} in the policy to the release that you run: none was given or found."
    if draft.recorded:
        yield "No check sees a `recorded` server's upgrades. Where CI can start one, unmark it or give it a `launch:`."
    yield "Under `forbid` in the policy, name the tools and classes that the agent must never have."


def _next_commands(project: Project, later: Options) -> dict[str, str]:
    """In order, each with its purpose."""
    if project.lock_content is not None:
        return {later.again("check"): "compares the servers with the lockfile"}
    commands = {}
    if project.options.offline:
        commands[later.again("lock")] = "lists the servers, and approves their tools"
    floating = {one.label for state in filter(may_start, project.servers) for one in state.origins if one.floats}
    if floating:
        commands[later.again("pin")] = f"fixes the version of {count(len(floating), 'floating package')}"
    commands[later.again("tighten")] = "writes allowlists that leave out what is forbidden, and what is new"
    return commands


def _guarded(project: Project) -> list[Path]:
    """The files that decide what the agent gets."""
    entries = [absolute(project.root / entry.path) for entry in project.policy.own.configs]
    globs = [entry for entry in entries if "*" in entry.parts]
    sides = [side for config in project.configs.values() for side in config.side_files]
    configs = [siblings.widened(path, globs) for path in (*sorted(project.paths), *sides)]
    return [*(layer.path for layer in project.policy.layers), project.lock_path, *configs, *_npm_settings(project)]


def _npm_settings(project: Project) -> Iterator[Path]:
    """An `.npmrc` can redirect a package's dependencies, so even one that is yet to be added needs an owner."""
    for state in project.servers:
        if any(origin.kind is OriginKind.NPM for origin in state.origins):
            folder = absolute(project.launch(state).spec.cwd)
            yield from (one / ".npmrc" for one in (folder, *folder.parents))


def _save_owners(owned: code_owners.Extended) -> Iterator[str]:
    if owned.added:
        files.replace(owned.path.resolve(), owned.content)
        yield f"Added lines to {code(files.shown(owned.path))}."


def _github_steps(uses: str, owned: code_owners.Extended) -> Iterator[str]:
    if owned.unowned:
        yield f"No code owner is known for {names(owned.unowned, 3)}. Run this again with `--owner @ORG/TEAM`."
    if owners := dict.fromkeys(owner for rule in owned.added for owner in rule.owners):
        yield f"Check that each code owner is a user or team with write access, not an organisation: {names(owners)}."
    if github_files.is_placeholder(uses):
        yield f"In both workflows, replace {code(uses)} with the repository and commit that you take mcp-gate from."
    yield "Commit these files, and import `.github/mcp-gate-ruleset.json` under Settings, Rules, Rulesets."
