import type { Chats, Options } from '@opencode-agy/chat';
import {
  type Account,
  accountNames,
  allAccounts,
  defaultAccount,
  familyOf,
  groupFamilies,
  type Model,
  oneLine,
  pickModel,
  requireAutomation,
  resolveAccount,
  route,
} from '@opencode-agy/engine';
import { Failure } from '../format/failure.ts';

export interface ListedModel {
  id: string;
  name: string;
  contextTokens: number;
}

const levels = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
const gatewayUse = "Using agy as another client's model";

/** The models of the accounts that allow automation. Throws if there is no such account. */
export class Models {
  /** Serves a model whose id names no account, and whose route leads to one without automation. */
  readonly account: Account;
  private readonly lists = new Map<string, Model[]>();

  constructor(
    private readonly chats: Chats,
    private readonly overrides: Options['models'],
  ) {
    const { options, engine } = chats;
    this.account = this.accounts[0] ?? resolveAccount(options, defaultAccount);
    requireAutomation(this.account, gatewayUse);
    engine.catalog.onChange(() => this.lists.clear());
  }

  async list(): Promise<ListedModel[]> {
    const lists = this.accounts.map(async (account) => {
      const families = groupFamilies(await this.modelsOf(account));
      return families.map(({ id, name }) => {
        const isPlain = this.accountFor(id).name === account.name;
        const listedId = isPlain ? id : `${account.name}/${id}`;
        return { id: listedId, name, contextTokens: this.contextTokens(listedId) };
      });
    });
    const settled = await Promise.allSettled(lists);
    const listed = settled.flatMap((list) => (list.status === 'fulfilled' ? list.value : []));
    return listed.length > 0 ? listed : (await Promise.all(lists)).flat();
  }

  /** Also takes an id that is not listed, such as one with an effort. Throws if agy does not have it. */
  async describe(id: string): Promise<ListedModel> {
    await this.resolve(id);
    const listed = (await this.list()).find((model) => model.id === id);
    return listed ?? { id, name: id, contextTokens: this.contextTokens(id) };
  }

  private contextTokens(id: string): number {
    const model = id.slice(id.indexOf('/') + 1);
    const names = [id, familyOf(id), `${this.accountFor(id).name}/${familyOf(model)}`];
    const limit = names.map((name) => this.overrides[name]?.limit?.context).find(Boolean);
    return limit ?? this.chats.engine.catalog.contextSize(model);
  }

  /** The id for the chat layer. A family runs at `effort`, or the next lower one that it has, or else its lowest. */
  async resolve(id: string, effort?: string): Promise<{ model: string; account: Account }> {
    const account = this.accountFor(id);
    requireAutomation(account, gatewayUse);
    const { model, account: routed } = route(this.chats.options, id);
    const prefix = id.includes('/') || routed !== account.name ? `${account.name}/` : '';
    if (model === undefined) return { model: `${prefix}default`, account };
    const models = await this.modelsOf(account);
    const efforts = Object.entries(groupFamilies(models).find((family) => family.id === model)?.efforts ?? {});
    const wanted = levels.indexOf(effort ?? '');
    const atEffort = efforts.findLast(([level]) => levels.indexOf(level) <= wanted) ?? efforts[0];
    return { model: prefix + ((wanted >= 0 && atEffort?.[1]) || pickModel(models, model).id), account };
  }

  private get accounts(): Account[] {
    return allAccounts(this.chats.options).filter(({ automation }) => automation);
  }

  private accountFor(id: string): Account {
    const { options } = this.chats;
    const { account } = route(options, id);
    if (!accountNames(options).includes(account))
      throw new Failure(
        404,
        'unknown-model',
        `There is no agy account "${oneLine(account, 60)}". /v1/models lists the models.`,
      );
    const routed = resolveAccount(options, account);
    return routed.automation || id.includes('/') ? routed : this.account;
  }

  private async modelsOf(account: Account): Promise<Model[]> {
    const models = this.lists.get(account.name) ?? (await this.chats.engine.catalog.models(account));
    this.lists.set(account.name, models);
    return models;
  }
}
